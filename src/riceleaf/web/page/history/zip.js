// A ZIP archive without compression, which JPEGs do not need. Browsers have no writer for one.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});
const VERSION = 20;
const UTF8_NAMES = 0x800;

const crc32 = (bytes) =>
  ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), -1);
const u16 = (...values) => values.flatMap((value) => [value & 255, (value >>> 8) & 255]);
const u32 = (...values) => values.flatMap((value) => u16(value, value >>> 16));

/** `files` yields `{ path, blob, time }`, perhaps asynchronously. */
export async function zip(files) {
  const bodies = [];
  const directory = [];
  let offset = 0;
  for await (const { path, blob, time } of files) {
    const name = new TextEncoder().encode(path);
    const crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const facts = [
      ...u16(VERSION, UTF8_NAMES, 0, ...dosTime(new Date(time))),
      ...u32(crc, blob.size, blob.size),
      ...u16(name.length, 0),
    ];
    const header = Uint8Array.of(...u32(0x04034b50), ...facts, ...name);
    const place = [...u16(0, 0, 0), ...u32(0, offset)];
    directory.push(Uint8Array.of(...u32(0x02014b50), ...u16(VERSION), ...facts, ...place, ...name));
    bodies.push(header, blob);
    offset += header.length + blob.size;
  }
  const [count, size] = [directory.length, new Blob(directory).size];
  const end = [...u32(0x06054b50), ...u16(0, 0, count, count), ...u32(size, offset), ...u16(0)];
  return new Blob([...bodies, ...directory, Uint8Array.from(end)], { type: "application/zip" });
}

const dosTime = (date) => [
  (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1),
  ((date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate(),
];
