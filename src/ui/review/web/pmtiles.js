// Implements MapLibre's `pmtiles://` protocol for the style's other sources, by reading PMTiles version 3 over HTTP.

/**
 * @typedef {{id: number, run: number, offset: number, length: number}} Entry A directory entry. If `run` is 0, it
 *   points to a leaf directory.
 */

const HEADER_BYTES = 127;
/** The maximum number of directories on the way to a tile. It stops a loop in a damaged archive. */
const MAX_DEPTH = 4;
const UNCOMPRESSED = 1;
const GZIP = 2;

/**
 * @param {number} z
 * @param {number} x
 * @param {number} y
 * @returns {number} The PMTiles tile id, which is the tile's position along the Hilbert curves of all zooms.
 */
function tileId(z, x, y) {
  let id = (4 ** z - 1) / 3;
  for (let half = 2 ** (z - 1); half >= 1; half /= 2) {
    const isEast = x >= half;
    const isSouth = y >= half;
    x %= half;
    y %= half;
    if (isSouth) id += half * half * (isEast ? 2 : 1);
    else if (!isEast) [x, y] = [y, x];
    else {
      id += half * half * 3;
      [x, y] = [half - 1 - y, half - 1 - x];
    }
  }
  return id;
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {Entry[]}
 */
function parseDirectory(buffer) {
  const bytes = new Uint8Array(buffer).values();
  const varint = () => {
    for (let sum = 0, scale = 1; ; scale *= 128) {
      const { value, done } = bytes.next();
      if (done) throw new Error("a directory is truncated");
      sum += (value % 128) * scale;
      if (value < 128) return sum;
    }
  };
  // A directory stores all ids (each as a difference from the previous one), then all runs, lengths and offsets.
  const entries = [];
  for (let left = varint(); left > 0; left--) entries.push({ id: (entries.at(-1)?.id ?? 0) + varint() });
  for (const entry of entries) entry.run = varint();
  for (const entry of entries) entry.length = varint();
  let end = 0;
  for (const entry of entries) {
    const stored = varint();
    // An offset is stored plus 1, and 0 means that the entry directly follows the previous one.
    entry.offset = stored === 0 ? end : stored - 1;
    end = entry.offset + entry.length;
  }
  return entries;
}

class Archive {
  /** @param {string} url */
  constructor(url) {
    this.url = url;
    /** @type {Map<number, Promise<Entry[]>>} The directories that have been requested, by their offset. */
    this.directories = new Map();
    this.header = this.readHeader();
  }

  /** @type {(offset: number, length: number, compression: number) => Promise<ArrayBuffer>} */
  async read(offset, length, compression) {
    if (![UNCOMPRESSED, GZIP].includes(compression)) throw new Error("its compression is not gzip");
    const response = await fetch(this.url, { headers: { Range: `bytes=${offset}-${offset + length - 1}` } });
    if (response.status !== 206) {
      response.body?.cancel();
      throw new Error(`a range request was answered with ${response.status}`);
    }
    const body = compression === GZIP ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
    return new Response(body).arrayBuffer();
  }

  async readHeader() {
    if (!/^https?:\/\//.test(this.url)) throw new Error("it is not at an http:// or https:// URL");
    const bytes = await this.read(0, HEADER_BYTES, UNCOMPRESSED);
    if (new TextDecoder().decode(bytes.slice(0, 8)) !== "PMTiles\x03") throw new Error("it is not PMTiles version 3");
    const view = new DataView(bytes);
    const uint64 = (at) => Number(view.getBigUint64(at, true));
    return {
      root: { offset: uint64(8), length: uint64(16) },
      leavesOffset: uint64(40),
      tilesOffset: uint64(56),
      directoryCompression: view.getUint8(97),
      tileCompression: view.getUint8(98),
      zooms: { minzoom: view.getUint8(100), maxzoom: view.getUint8(101) },
    };
  }

  /** @type {(id: number) => Promise<ArrayBuffer>} Returns a tile, or no bytes if the archive lacks it. */
  async tile(id) {
    const header = await this.header;
    let { offset, length } = header.root;
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      if (!this.directories.has(offset)) {
        this.directories.set(offset, this.read(offset, length, header.directoryCompression).then(parseDirectory));
      }
      const entry = (await this.directories.get(offset)).findLast((candidate) => candidate.id <= id);
      if (!entry || (entry.run > 0 && id >= entry.id + entry.run)) return new ArrayBuffer(0);
      if (entry.run > 0) return this.read(header.tilesOffset + entry.offset, entry.length, header.tileCompression);
      offset = header.leavesOffset + entry.offset;
      length = entry.length;
    }
    throw new Error("its directories are nested too deeply");
  }
}

/** @type {Map<string, Archive>} */
const archives = new Map();

/**
 * @param {{url: string, type?: string}} request A request for a source's TileJSON, or for one of its tiles.
 * @returns {Promise<{data: object}>}
 */
export async function loadPmtiles({ url, type }) {
  const [, archiveUrl, ...address] = url.match(/^pmtiles:\/\/(.*?)(?:\/(\d+)\/(\d+)\/(\d+))?$/);
  if (!archives.has(archiveUrl)) archives.set(archiveUrl, new Archive(archiveUrl));
  const archive = archives.get(archiveUrl);
  try {
    if (type === "json") return { data: { tiles: [`${url}/{z}/{x}/{y}`], ...(await archive.header).zooms } };
    return { data: await archive.tile(tileId(...address.map(Number))) };
  } catch (cause) {
    throw new Error(`The style's source pmtiles://${archiveUrl} is not drawn: ${cause.message}.`, { cause });
  }
}
