// dmesg, or the journal with monotonic times:
//   [    2.310284] clocksource: Switched to clocksource hpet
//   [    2.310284] db1 kernel: clocksource: Switched to clocksource hpet

export interface KernelLine {
  /** Absent when the kernel stamps no times. */
  secondsAfterBoot?: number;
  message: string;
}

export function parseKernelLog(text: string): KernelLine[] {
  return text
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => {
      const [, seconds, message = line] =
        /^(?:<\d+>)?\[ *(\d+\.\d+)\](?:\[ *[TC]\d+\])? (?:\S+ kernel: )?(.*)$/.exec(line) ?? [];
      return { secondsAfterBoot: seconds === undefined ? undefined : Number(seconds), message };
    });
}
