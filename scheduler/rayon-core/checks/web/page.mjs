// Runs the checks on a pool, from a page's main thread or from a worker, and tells the server how they ended.
const THREADS = 3;

try {
  const checks = await import('/web_checks.js');
  await checks.default();
  await checks.initThreadPool(THREADS);
  checks.check_threads();
  const theirs = await (await fetch('/report')).text();
  await fetch('/passed', { method: 'POST', body: checks.report(THREADS, theirs) });
} catch (error) {
  await fetch('/failed', { method: 'POST', body: error.stack ?? String(error) });
}
