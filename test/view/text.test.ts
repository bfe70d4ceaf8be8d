import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { renderText } from '../../src/view/text/record';
import { everything, finding, largePlan, record, step, tainted } from './constructed';

const plain = (shown = everything(), width = 100) => renderText(shown, { color: false, width });

describe('an investigation in the terminal', () => {
  it('gives the verdict and its remedy before the steps, and again at the end', () => {
    const text = plain();
    const order = [
      'A CPU quota holds it back',
      'docker update --cpus 2 db',
      'Headline scan',
      'Headline note',
      'Not measured',
      'Ruled out',
      '1. What about charts?',
    ].map((words) => text.indexOf(words));
    expect(order).not.toContain(-1);
    expect(order).toEqual(order.toSorted((a, b) => a - b));
    expect(text).toMatch(/Verdict: A CPU quota holds it back\n$/);
  });

  it('draws every kind of block', () => {
    const text = plain();
    expect(text).toMatch(/One read +1,245 ns ▲ +healthy: under 100 ns/);
    expect(text).toMatch(/TIMING ON +36 ms +█{23} +33 ms to 41 ms/);
    expect(text).toMatch(/Waiting for the quota +750 ms +75% +█{17}▎/);
    expect(text).toMatch(/postgres +977 +not measured/);
    expect(text).toContain('> [90.1] Switched to clocksource hpet');
    expect(text).toMatch(/50% +50 +postgres › ExecScan › heap_getnext/);
  });

  it('sets corrected beside reported shares, and says that the hottest node changed', () => {
    const shown = everything();
    const { nodes, correction } = shown.steps[1].plan!;
    const row = new RegExp(
      `${Math.round(nodes[2].share!)}% +${Math.round(nodes[2].correctedShare!)}% +█+.*± .*Seq Scan on costly`,
    );
    expect(plain(shown)).toMatch(row);
    expect(plain(shown, 400)).toContain(correction!.hottestChange!.note);
  });

  it('folds a large plan around its costly node, and says how much is left out', () => {
    const text = plain(record({ steps: [step('plan', { plan: largePlan() })] }));
    expect(text.match(/Seq Scan on part_\d+/g)).toEqual(['Seq Scan on part_200']);
    expect(text).toContain('240 smaller nodes, not shown');
  });

  it('says why a step has no answer', () => {
    expect(plain()).toContain('Unavailable: perf is not installed. Install `linux-perf`.');
    expect(plain()).toContain('Skipped: The clock never changed.');
    expect(plain()).toContain('Failed: gdb printed nothing.');
  });

  it.each([40, 60, 80, 120])('fits %i columns', (width) => {
    const shown = { ...everything(), subject: { kind: 'host', seconds: 5 } as const };
    shown.findings.push(finding('long', { message: 'x'.repeat(500) }));
    expect(
      plain(shown, width)
        .split('\n')
        .filter((line) => [...line].length > width),
    ).toEqual([]);
  });

  it('counts two columns for a wide character, however long the text', () => {
    const message = '注文'.repeat(20_000);
    const lines = plain(record({ findings: [finding('wide', { message })] }), 40).match(/[注文]+/g)!;
    expect(lines.join('')).toBe(message);
    expect(Math.max(...lines.map((line) => line.length))).toBe(19);
  });

  it('never breaks a command that is meant to be pasted', () => {
    const code = `echo ${'word '.repeat(30)}end`;
    expect(
      plain(record({ findings: [finding('a', { remedies: [{ text: 'Run it.', code }] })] }), 40),
    ).toContain(code);
  });

  it('adds colour only when asked, and nothing else with it', () => {
    const coloured = renderText(everything(), { color: true, width: 100 });
    expect(coloured).not.toBe(plain());
    expect(stripVTControlCharacters(coloured)).toBe(plain());
  });

  it("lets none of a record's control characters through", () => {
    const controls = ['\u001b', '\u0007', '\r', '\u009b', '\u202e', '\b'];
    const text = plain(tainted(everything(), controls.join('')));
    expect(text).toBe(plain());
  });

  it('labels a recording, a failure and a run that never finished', () => {
    expect(plain(record({ recording: { note: 'From the lab.' } }))).toMatch(/A recording.*From the lab/);
    const failed = plain(
      record({ status: 'failed', failure: { kind: 'connection', message: 'db1 is unreachable.' } }),
    );
    expect(failed.match(/db1 is unreachable/g)).toHaveLength(1);
    const interrupted = plain(record({ status: 'running', steps: [step('a', { status: 'running' })] }));
    expect(interrupted).toContain('Interrupted');
    expect(interrupted).not.toContain('Running');
  });
});
