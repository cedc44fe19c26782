'use strict';
// Sends one request to a model's API, and prints the reply. The headers hold the key, so they come by the environment.

const { readFileSync } = require('node:fs');

async function post() {
  const { url, body, timeout } = JSON.parse(readFileSync('request.json', 'utf8'));
  const response = await fetch(url, {
    method: 'POST',
    headers: JSON.parse(process.env.FALSUM_HEADERS ?? '{}'),
    body: JSON.stringify(body),
    // The key is for this address alone.
    redirect: 'manual',
    signal: AbortSignal.timeout(timeout),
  });
  const wait = Number(response.headers.get('retry-after') ?? NaN);
  return { status: response.status, wait: wait >= 0 ? wait : null, text: await response.text() };
}

post()
  .catch((error) => ({
    status: 0,
    wait: null,
    text: String(error.cause?.message || error.cause?.code || error.message),
  }))
  .then((reply) => process.stdout.write(JSON.stringify(reply)));
