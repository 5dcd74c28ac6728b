// chromium.mjs FOLDER main|worker: runs `page.mjs` on that thread of headless Chromium, with the module in that
// folder. Reads a report, and prints the page's.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { text } from 'node:stream/consumers';

const PATIENCE_MS = 180_000;
const TYPES = { '': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript', '.wasm': 'application/wasm' };
const PAGES = {
  main: '<script type="module" src="/page.mjs"></script>',
  worker: '<script>const worker = new Worker("/page.mjs", { type: "module" })</script>',
};

const [folder, caller] = process.argv.slice(2);
const served = {
  '/': PAGES[caller],
  '/page.mjs': readFileSync(new URL('page.mjs', import.meta.url)),
  '/report': await text(process.stdin),
};
let end;
const ended = new Promise((resolve) => (end = resolve));

const server = createServer(async (request, response) => {
  const path = new URL(request.url, 'http://localhost').pathname;
  const file = join(folder, path);
  if (request.method === 'POST') {
    end({ passed: path === '/passed', message: await text(request) });
    return response.end();
  }
  const body = served[path] ?? (extname(path) && existsSync(file) && readFileSync(file));
  response.writeHead(body ? 200 : 404, {
    'Content-Type': TYPES[extname(path)] ?? 'text/plain',
    // Only a page with these two may share memory between threads.
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Embedder-Policy': 'require-corp',
  });
  response.end(body || '');
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const profile = mkdtempSync(join(tmpdir(), 'web-checks-'));
const flags = [
  ...['--headless', '--disable-gpu', '--no-first-run', '--enable-logging=stderr', `--user-data-dir=${profile}`],
  ...['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'],
  // Chromium's sandbox refuses root.
  ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
];
// In a process group of its own, so that a page which spins for ever can be ended with it.
const browser = spawn(process.env.CHROMIUM ?? 'chromium', [...flags, `http://127.0.0.1:${server.address().port}/`], {
  detached: true,
  stdio: ['ignore', 'ignore', 'pipe'],
});
const fail = (message) => end({ passed: false, message });
browser.on('error', (error) => fail(error.message)).on('exit', () => fail('Chromium has ended'));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => fail(signal));
let log = '';
browser.stderr.on('data', (more) => {
  log += more;
  // The page would wait for ever for a worker that has panicked.
  if (log.includes('panicked at')) fail('A thread has panicked');
});
const closed = new Promise((resolve) => browser.on('close', resolve));
setTimeout(() => fail('The page has not answered'), PATIENCE_MS).unref();

const { passed, message } = await ended;
if (browser.pid && browser.exitCode === null && !browser.signalCode) process.kill(-browser.pid, 'SIGKILL');
server.close().closeAllConnections();
await closed;
rmSync(profile, { recursive: true, maxRetries: 5 });
if (passed) {
  process.stdout.write(message);
} else {
  console.error(`${log}\n${message}`);
  process.exitCode = 1;
}
