// Servers larger than the lab's, and other versions. Every sample here is constructed in its source's format.
import { describe, expect, test } from 'vitest';
import { factsIn, findingIn, problemsIn } from '../../investigate';
import { inPod } from '../host/deployments';
import { evidence, files, judge } from '../profile/steps';

const LARGE = { huge_pages: 'try', block_size: '8192', shared_buffers: '4194304' };
const SINCE_15 = { ...LARGE, shared_memory_size: '33500', shared_memory_size_in_huge_pages: '16750' };

function read(
  settings: Record<string, string>,
  host?: { pageTablesKb: number; availableKb?: number },
  platform = [],
) {
  const rows = Object.entries(settings).map(([name, setting]) => JSON.stringify({ name, setting }));
  const contents = {
    '/proc/meminfo': `MemTotal: 134217728 kB\nPageTables: ${host?.pageTablesKb} kB
MemAvailable: ${host?.availableKb ?? 90_000_000} kB
HugePages_Total: 1000\nHugePages_Free: 700\nHugePages_Rsvd: 100\nHugepagesize: 2048 kB`,
    '/proc/70/status': 'HugetlbPages:\t0 kB',
  };
  return judge('huge-pages', {
    platform,
    'huge-pages': [evidence('settings', rows.join('\n')), files('files', host ? contents : {})],
  });
}

describe('32 GB of shared buffers in small pages', () => {
  test('are a warning once page tables are large, and the advice covers what others hold', async () => {
    const record = await read(SINCE_15, { pageTablesKb: 12_000_000 });
    expect(problemsIn(record)).toEqual(['huge-pages-unused']);
    const code = findingIn(record, 'huge-pages-unused').remedies.map((remedy) => remedy.code);
    expect(code).toContainEqual(expect.stringContaining('vm.nr_hugepages = 17150'));
  });

  test('are claimed by a pod', async () => {
    const record = await read(SINCE_15, { pageTablesKb: 12_000_000 }, inPod());
    expect(findingIn(record, 'huge-pages-unused').remedies[0]?.text).toContain('hugepages-2Mi: 33500Mi');
  });

  test('are not set aside while that would starve the running server', async () => {
    const record = await read(SINCE_15, { pageTablesKb: 12_000_000, availableKb: 20_000_000 });
    const { remedies } = findingIn(record, 'huge-pages-unused');
    expect(remedies[0]?.text).toContain('cannot spare');
    expect(remedies.flatMap(({ code }) => code ?? [])).toEqual([]);
  });

  test('are only a note while page tables are small', async () => {
    const finding = findingIn(await read(SINCE_15, { pageTablesKb: 200_000 }), 'huge-pages-unused');
    expect(finding).toMatchObject({ verdict: 'found', severity: 'info' });
  });

  test('need more pages than the buffers alone, by the estimate for PostgreSQL 14', async () => {
    const { hugePagesNeeded } = factsIn(await read(LARGE, { pageTablesKb: 1 }));
    expect(hugePagesNeeded).toBeGreaterThan(16_750);
    expect(hugePagesNeeded).toBeLessThan(17_500);
  });

  test('with pages of 1 GB, are set aside at boot', async () => {
    const settings = { ...SINCE_15, huge_page_size: '1048576', shared_memory_size_in_huge_pages: '33' };
    const { remedies } = findingIn(await read(settings, { pageTablesKb: 1 }), 'huge-pages-unused');
    expect(remedies[0]?.text).toContain('`hugepagesz=1048576K hugepages=33`');
  });
});

test.each([
  [{}, 'unknown'],
  [{ huge_pages_status: 'off' }, 'found'],
  [{ huge_pages_status: 'on' }, 'ruled-out'],
  [{ huge_pages: 'on' }, 'ruled-out'],
])('by SQL alone, %j gives %s', async (settings, verdict) => {
  expect(findingIn(await read({ ...SINCE_15, ...settings }), 'huge-pages-unused').verdict).toBe(verdict);
});

test.each([
  ['[always] madvise never', 400, { verdict: 'found', severity: 'warning' }],
  ['[always] madvise never', 0, { verdict: 'found', severity: 'info' }],
  ['always [madvise] never', 400, { verdict: 'ruled-out' }],
])('transparent huge pages at "%s" with %d stalls', async (enabled, stalls, expected) => {
  const vmstat = (count: number) => ({
    '/proc/vmstat': `compact_stall ${count}\nthp_fault_alloc ${count}\nthp_fault_fallback 7`,
  });
  const modes = {
    '/sys/kernel/mm/transparent_hugepage/enabled': enabled,
    '/sys/kernel/mm/transparent_hugepage/defrag': '[always] defer defer+madvise madvise never',
  };
  const record = await judge('huge-pages', {
    transparent: [files('before', { ...modes, ...vmstat(9000) }), files('after', vmstat(9000 + stalls))],
  });
  expect(findingIn(record, 'transparent-huge-pages')).toMatchObject(expected);
});
