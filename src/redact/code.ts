// A remedy's code, or a span in prose. It is taken for SQL, and loses every constant, unless it is plainly not.
import { sqlWithoutLiterals, TUNING_VALUE } from './sql';
import { GAP, type Terms } from './terms';
import { toolTextWithoutValues } from './tool-output';

const PROGRAMS =
  'sudo|echo|export|docker|podman|kubectl|systemctl|sysctl|mount|virsh|wsl|ps|iostat|pidstat|perf|ssh|ssh-keygen|apt|dnf|chmod|pgplumb';
const COMMAND = new RegExp(
  String.raw`^(?:#.*\n\s*)*(?:(?:${PROGRAMS}) +[-\w'"$/]|--[a-z][\w-]*(?:=[^\s']*| [^\s']+)?(?: --[^'\n]*)?$)`,
);
const YAML = /^(?:#.*\n\s*)*[a-z][\w./-]*:(?:\s|$)/i;
/** A property of systemd, or a parameter of the kernel. */
const HOST_SETTING = /^(?:(?:CPU|Memory|IO|Allowed)[A-Za-z]+|(?:vm|kernel)\.\w+ ?|hugepages\w*)=/;
/** A path, a container's id, a unit, a process or a symbol. */
const NAME = /^(?:\/[^\s']*|(?=\d*[a-f])[\da-f]{12,64}|[\p{L}_.][\p{L}\d_./@*:\\-]*(?:\+0x[\da-f]+)?)$/u;
/** By name, since `total_cost = 7` is a condition. */
const SERVER_SETTING =
  /^(?:(?:maintenance_)?work_mem|hash_mem_multiplier|shared_buffers|(?:random|seq)_page_cost|cpu_\w+_cost|parallel_(?:setup|tuple)_cost|(?:join|from)_collapse_limit|geqo_threshold|effective_\w+|jit_\w+_cost|max_parallel_\w+|(?:statement|lock)_timeout|default_statistics_target) ?= ?(.*)$/;

export function setsServer(code: string): boolean {
  return TUNING_VALUE.test(SERVER_SETTING.exec(code)?.[1] ?? '');
}

function isForTheHost(code: string): boolean {
  return [COMMAND, YAML, HOST_SETTING, NAME].some((pattern) => pattern.test(code));
}

export function codeWithoutValues(code: string, terms: Terms): string {
  if (terms.isValue(code)) return GAP;
  if (terms.isIdentifier(code) || setsServer(code)) return code;
  return isForTheHost(code) ? toolTextWithoutValues(code, terms) : sqlWithoutLiterals(code, terms);
}
