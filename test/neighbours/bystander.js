// Calls /v1/authorize every 20 ms until it is told to stop. It has a process of its own, so that only the server delays it.
const { url, key, body } = JSON.parse(process.argv[2]);
const seen = { calls: 0, failures: [], worst: 0 };
const open = new Set();

async function call() {
  const start = performance.now();
  try {
    const reply = await fetch(`${url}/v1/authorize`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}` },
      body,
    });
    const text = await reply.text();
    if (!JSON.parse(text).allowed) seen.failures.push(text);
  } catch (error) {
    seen.failures.push(String(error.cause ?? error));
  }
  seen.calls++;
  seen.worst = Math.max(seen.worst, performance.now() - start);
}

// A service keeps its connections open.
await Promise.all(Array.from({ length: 16 }, call));
Object.assign(seen, { calls: 0, worst: 0 });
const timer = setInterval(() => {
  const done = call().finally(() => open.delete(done));
  open.add(done);
}, 20);

process.on('disconnect', () => process.exit());
process.once('message', async () => {
  clearInterval(timer);
  await Promise.all([...open, call()]);
  process.send(seen);
});
process.send('calling');
