// Bundled in place of when-exit, with which atomically removes its temporary files. The package answers a signal by
// sending it again, so that one Ctrl-C would kill a run instead of cancelling it.
export default function whenExit(callback) {
  process.once('exit', callback);
}
