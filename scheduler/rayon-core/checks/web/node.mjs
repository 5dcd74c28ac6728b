// node.mjs FOLDER: runs the module in that folder with no threads. Reads a report, and prints its own.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const folder = process.argv[2];
const checks = await import(pathToFileURL(`${folder}/web_checks.js`));
checks.initSync({ module: readFileSync(`${folder}/web_checks_bg.wasm`) });
process.stdout.write(checks.report(1, readFileSync(process.stdin.fd, 'utf8')));
