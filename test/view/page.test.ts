import { describe, expect, it } from 'vitest';
import type { Investigation } from '../../src/record/investigation';
import { termsIn } from '../../src/view/glossary';
import { emptyMemory, type Page } from '../../src/view/page/page';
import { visibleRows } from '../../src/view/plan-rows';
import { proseHtml } from '../../src/view/page/prose';
import { recordHtml, type Shown } from '../../src/view/page/record';
import { panelPage } from '../../src/view/panel-page';
import { textToCopy } from '../../src/webview/messages';
import { evidence, everything, largePlan, record, step } from './constructed';

function render(shown: Investigation, options: Partial<Page & Shown> = {}) {
  const page: Page = {
    surface: 'panel',
    teaching: true,
    memory: emptyMemory(),
    flames: new Map(),
    ...options,
  };
  return recordHtml(page, { record: shown, live: false, playbooks: {}, ...options }).markup;
}

describe('the page', () => {
  const paused = record({ status: 'paused', steps: [step('a'), step('b', { status: 'pending' })] });

  it('offers to go on only while a run is behind the record', () => {
    expect(render(paused, { live: true })).toContain('Next step');
    expect(render(paused, { live: true })).not.toContain('Interrupted');
    expect(render(paused)).not.toContain('Next step');
    expect(render(paused)).toContain('Interrupted');
  });

  it('offers the next step only to a run that waits for it', () => {
    const running = { ...paused, status: 'running' as const };
    expect(render(running, { live: true, stepping: true })).toContain('Next step');
    expect(render(running, { live: true })).not.toContain('Next step');
  });

  it('offers a deeper playbook only if it can be run', () => {
    expect(render(everything(), { playbooks: { 'cpu-scheduling': 'CPU' } }).match(/runDeeper/g)).toHaveLength(
      1,
    );
    expect(render(everything())).not.toContain('runDeeper');
  });

  it('labels a recording, and does not offer to run it again', () => {
    const page = render(record({ recording: { note: 'From the lab.' } }));
    expect(page).toContain('A recording');
    expect(page).not.toContain('runAgainAndCompare');
    expect(render(record())).toContain('runAgainAndCompare');
  });

  it("repeats in the verdict where the time went, if that is among the finding's evidence", () => {
    const shown = everything();
    expect(render(shown)).toMatch(/class="breakdown".*?Waiting for the quota.*id="steps"/s);
    shown.findings[0].steps = [];
    expect(render(shown)).not.toContain('class="breakdown"');
  });

  it('gives one reason for the causes that share it', () => {
    const unknown = {
      ...everything().findings[0],
      verdict: 'unknown' as const,
      message: 'It needs a shell.',
    };
    const page = render(record({ findings: ['a', 'b'].map((id) => ({ ...unknown, id })) }));
    expect(page.match(/It needs a shell/g)).toHaveLength(1);
    expect(page).toMatch(/id="finding-a"[^]*id="finding-b"/);
  });

  it('hides the teaching and keeps the answers', () => {
    const page = render(everything(), { teaching: false });
    expect(render(everything())).toContain('Look for the widest bar');
    expect(page).not.toMatch(/Look for the widest bar|spares a/);
    expect(page).toContain('1,245 ns');
  });

  it('shows a repeated command once, and draws no output until it is opened', () => {
    const runs = Array.from({ length: 40 }, () => evidence('cat /proc/big', 'x'.repeat(1e6)));
    const page = render(record({ steps: [step('a', { evidence: runs })] }));
    expect(page.match(/cat \/proc\/big/g)).toHaveLength(1);
    expect(page.length).toBeLessThan(20_000);
  });

  it('folds the trivial branches of a large plan, and not the hottest', () => {
    const labels = visibleRows(largePlan(), () => undefined).map(({ node }) => node.label);
    expect(labels.filter((label) => label.startsWith('Seq Scan'))).toEqual(['Seq Scan on part_200']);
    expect(labels).toHaveLength(12);
    expect(visibleRows(largePlan(), () => true)).toHaveLength(501);
  });

  it('shows a smaller child that a link leads to, and counts the rest', () => {
    const rows = visibleRows(largePlan(), (index, part) => (index === 499 && !part) || undefined);
    expect(rows.at(-1)).toMatchObject({ index: 499, position: 250, siblings: 250 });
    expect(rows[0].branch.rest).toMatchObject({ children: 240, shown: false });
  });

  it('draws a plan whose parents are damaged', () => {
    const plan = largePlan(2);
    plan.nodes[0].parent = 1;
    plan.nodes[2].parent = 99;
    expect(visibleRows(plan, () => undefined)).toHaveLength(5);
  });

  it('allows the panel no inline style or script, and needs none', () => {
    const page = panelPage({
      name: 'panel',
      cspSource: 'https://editor.example',
      nonce: 'abc',
      addressOf: String,
    });
    expect(page).toContain('default-src &#39;none&#39;');
    expect(page).not.toContain('unsafe');
    expect(render(everything())).not.toMatch(/\s(style|on\w+)=/);
  });

  it('copies by id, and nothing for an id that the record lacks', () => {
    expect(textToCopy(everything(), { type: 'copyCommand', step: 'charts', evidence: 3 })).toBe(
      'cat /proc/file3',
    );
    expect(textToCopy(everything(), { type: 'copyRemedy', finding: 'quota', remedy: 9 })).toBeUndefined();
  });
});

describe('prose', () => {
  it('knows paragraphs and backticks, and nothing else', () => {
    expect(proseHtml('a `<b>` *c*\n\n<i> `').markup).toBe(
      '<p>a <code>&lt;b&gt;</code> *c*</p><p>&lt;i&gt; `</p>',
    );
  });

  it('explains a term once in a section', () => {
    expect(proseHtml('The vDSO, and again the vDSO.').markup.match(/class="term"/g)).toHaveLength(1);
  });

  const wordsIn = (text: string) => termsIn(text).map(({ start, end }) => text.slice(start, end));

  it('has a meaning for the words of the trade', () => {
    const words = [
      'vDSO',
      'clocksource',
      'PLT',
      'uprobe',
      'cgroups',
      'TLB',
      'off-CPU',
      'transparent huge pages',
    ];
    expect(wordsIn(`${words.join(', ')}.`)).toEqual(words);
    expect(new Set(termsIn(words.join(', ')).map(({ meaning }) => meaning)).size).toBe(words.length);
  });

  it('finds no term inside another word or a path', () => {
    expect(wordsIn('perfect walls, /sys/fs/cgroup/x, linux-perf, perf_event_paranoid, libc.so')).toEqual([]);
  });
});
