// Ways in which a plan changes on its way to the reader. These are constructed; test/live has psql's own.
const eachLine = (change: (line: string, at: number) => string) => (text: string) =>
  text.trimEnd().split('\n').map(change).join('\n');
const quoted = (line: string) => `"${line.replaceAll('"', '""')}"`;

const escaped = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const hardWrapped = (width: number) =>
  eachLine((line) => line.match(new RegExp(`.{1,${width}}`, 'g'))?.join('\n') ?? '');

export const wordWrapped = (width: number) =>
  eachLine((line) =>
    line.replace(new RegExp(`(?=.{${width + 1}})(.{0,${width - 1}}\\S) (?=\\S)`, 'g'), '$1\n'),
  );

/** For plans in either format. */
export const PASTES: Record<string, (text: string) => string> = {
  'CRLF line ends': (text) => text.replaceAll('\n', '\r\n'),
  'a byte order mark': (text) => `\ufeff${text}`,
  'no-break spaces from a web page': (text) => text.replaceAll('  ', '\u00a0 '),
  'colour codes': eachLine((line) => `\u001b[32m${line}\u001b[0m`),
  'a quoted mail': (text) => `On Monday you wrote:\n${eachLine((line) => `> > ${line}`)(text)}\n\nAny idea?`,
  'SQL comments': (text) => `SELECT 1;\n${eachLine((line) => `-- ${line}`)(text)}`,
  'indented SQL comments': eachLine((line) => `    --${line}`),
  'Python comments': eachLine((line) => `  # ${line}`),
  'JavaScript comments': (text) => `${eachLine((line) => `// ${line}`)(text)}\nconst rows = await query();`,
  'a block comment': (text) => `SELECT 1;\n/* ${text.trimEnd()} */\nSELECT 2;`,
  'a doc comment': (text) => `/**\n${eachLine((line) => ` * ${line}`)(text)}\n */`,
  'a Markdown fence': (text) => `Why is this slow?\n\n\`\`\`sql\n${text}\`\`\`\nThanks. Sort of urgent.`,
  'a Markdown indent': eachLine((line) => `    ${line}`),
  'a Markdown table': (text) => `|QUERY PLAN|\n|----------|\n${eachLine((line) => `|${line}|`)(text)}`,
  "psql's prompts": (text) =>
    `shop=# explain analyze\nshop-# select 1;\n${text}(61 rows)\n\nTime: 12.3 ms\nshop=# `,
  'one quoted cell': (text) => `"QUERY PLAN"\n${quoted(text.trimEnd())}`,
  'a JSON export of one cell': (text) => JSON.stringify([{ 'QUERY PLAN': text }], undefined, 2),
  'a JSON string': (text) => JSON.stringify(text),
  'a JSON string from Windows': (text) => JSON.stringify(text.replaceAll('\n', '\r\n')),
  'a terminal of 80 columns': hardWrapped(80),
};

export const flattened = eachLine((line) => line.trimStart());

export const TEXT_PASTES: Record<string, (text: string) => string> = {
  'lost indentation': flattened,
  'indentation lost halfway': eachLine((line, at) => (at > 25 ? line.trimStart() : line)),
  'indentation lost here and there': eachLine((line, at) => (at % 3 === 1 ? line.trimStart() : line)),
  'spaces squeezed by a web page': (text) => text.replace(/ +/g, ' '),
  'lost line breaks': (text) => text.replaceAll('\n', ' '),
  'lost line breaks and indentation': (text) => text.replace(/\s+/g, ' '),
  "a word processor's arrows": (text) => text.replaceAll('->', '→'),
  "a web page's source": (text) => `<pre><code>${escaped(text.trimEnd())}</code></pre>`,
  'lost arrows': (text) => text.replaceAll('->', '  '),
  'a caption': (text) => `Plan: ${text}`,
  'a Python string': (text) => `plan = """${text.trimEnd()}"""`,
  "an application's log": eachLine((line, at) => `2026-03-01 10:00:00,${95 + at} INFO [app.db] ${line}`),
  'notices from a function': eachLine((line) => `NOTICE:  ${line}`),
  'a diff': eachLine((line) => `+${line}`),
  "pandas' alignment": eachLine((line, at) => `${at}`.padEnd(3) + line.padStart(170)),
  'a question that quotes a node before and after': (text) => {
    const node = text.split('\n').find((line) => line.includes('Seq Scan'));
    return `Why is this slow?\n${node}\n\nThe whole plan:\n${text}\nAgain:\n${node}`;
  },
  'a numbered list': eachLine((line, at) => `${at + 1}. ${line}`),
  'numbers aligned to the right': eachLine((line, at) => `${String(at).padStart(4)}  ${line}`),
  'numbers on lines of their own': eachLine((line, at) => `${at + 1}\n${line}`),
  'CSV with row numbers': (text) =>
    `#,QUERY PLAN\n${eachLine((line, at) => `${at + 1},${quoted(line)}`)(text)}`,
  'CSV with semicolons': (text) =>
    `"#";"QUERY PLAN"\n${eachLine((line, at) => `"${at + 1}";${quoted(line)}`)(text)}`,
  'a bordered grid with row numbers': (text) =>
    `+--+----------+\n|# |QUERY PLAN|\n+--+----------+\n${eachLine((line, at) => `|${`${at + 1}`.padEnd(2)}|${line.padEnd(170)}|`)(text)}\n+--+----------+`,
  'a Markdown table with escapes': (text) =>
    `| QUERY PLAN |\n| :--- |\n${eachLine((line) => `| ${escaped(line).replace(/[()_|*]/g, '\\$&')} |`)(text)}`,
  'an XML export of rows': (text) =>
    `<data>\n${eachLine((line) => `  <DATA_RECORD>\n    <QUERY_PLAN>${escaped(line)}</QUERY_PLAN>\n  </DATA_RECORD>`)(text)}\n</data>`,
  'a SQL export of rows': (text) =>
    `INSERT INTO t ("QUERY PLAN") VALUES\n${eachLine((line) => `\t ('${line.replaceAll("'", "''")}'),`)(text).slice(0, -1)};`,
  'a JSON export with spaces': eachLine((line) => `\t{\n\t\t"QUERY PLAN" : ${JSON.stringify(line)}\n\t},`),
  'a list of strings': (text) => JSON.stringify(text.trimEnd().split('\n'), undefined, 2),
  'quoted rows': (text) => `"QUERY PLAN"\n${eachLine(quoted)(text)}`,
  'rows in single quotes': eachLine((line) => `'${line.replaceAll("'", "''")}'`),
  'a grid with a right border': (text) =>
    `QUERY PLAN |\n-----------+\n${eachLine((line) => `${line.padEnd(160)}|`)(text)}`,
  'numbered rows': (text) =>
    text
      .trimEnd()
      .split('\n')
      .map((line, at) => `${at + 1}\t${line}`)
      .join('\n'),
  'a JSON export of rows': (text) =>
    JSON.stringify(
      text
        .trimEnd()
        .split('\n')
        .map((line) => ({ 'QUERY PLAN': line })),
    ),
  'tabs for indentation': eachLine((line) =>
    line.replace(/^( {8})+/, (indent) => '\t'.repeat(indent.length / 8)),
  ),
  'blank lines between rows': (text) => text.replaceAll('\n', '\n\n'),
  'a mail wrapped at 72 columns': wordWrapped(72),
};

export const JSON_PASTES: Record<string, (text: string) => string> = {
  'one line': (text) => JSON.stringify(JSON.parse(text)),
  'quoted figures': (text) => text.replace(/((?:Time|Rows|Loops|Cost|Blocks)": )([\d.]+)/g, '$1"$2"'),
  'no outer list': (text) => JSON.stringify(JSON.parse(text)[0], undefined, '\t'),
  "a driver's row": (text) => JSON.stringify([{ 'QUERY PLAN': JSON.parse(text) }], undefined, 2),
};
