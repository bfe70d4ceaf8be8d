// Turns Python's dates and times into PostgreSQL's text:
//   datetime.datetime(2025, 3, 4, 10, 11, 12, tzinfo=datetime.timezone.utc)     datetime.timedelta(days=7)

function deltaSeconds(written: string): number {
  const part = (name: string): number => Number(new RegExp(`\\b${name}=(-?\\d+)`).exec(written)?.[1] ?? 0);
  return part('days') * 86_400 + part('seconds') + part('microseconds') / 1e6;
}

function padded(value: number | string = 0, width = 2): string {
  return String(value).padStart(width, '0');
}

function zoneOf(tzinfo: string | undefined): string | undefined {
  if (tzinfo === undefined) return '';
  if (tzinfo.includes('timedelta')) {
    const minutes = deltaSeconds(tzinfo) / 60;
    return `${minutes < 0 ? '-' : '+'}${padded(Math.floor(Math.abs(minutes) / 60))}:${padded(Math.abs(minutes) % 60)}`;
  }
  const name = /'(\w+\/[\w/+-]+)'/.exec(tzinfo)?.[1];
  return name ? ` ${name}` : /utc/i.test(tzinfo) ? '+00' : undefined;
}

/** Undefined for any other call, and for a time zone that has no name or offset. */
export function pythonTime(name: string, call: string): string | undefined {
  if (name === 'datetime.timedelta') return `${deltaSeconds(call)} seconds`;
  if (!/^datetime\.(?:datetime|date|time)$/.test(name)) return undefined;
  const [numbers = '', tzinfo] = call.split('tzinfo=');
  const parts: string[] = numbers.replace(/fold=\d/, '').match(/\d+/g) ?? [];
  const [year, month, day] = name === 'datetime.time' ? [] : parts.splice(0, 3);
  const date = year ? `${padded(year, 4)}-${padded(month)}-${padded(day)}` : '';
  if (name === 'datetime.date') return date;
  const [hour, minute, second, micros] = parts;
  const time = `${padded(hour)}:${padded(minute)}:${padded(second)}${micros ? `.${padded(micros, 6)}` : ''}`;
  const zone = zoneOf(tzinfo);
  return zone === undefined ? undefined : `${date} ${time}${zone}`.trimStart();
}
