// An agent's way through strsim, with the official MCP client: `node agent.cjs FALSUM`, in the project's folder.
'use strict';

const assert = require('node:assert/strict');
const { writeFileSync } = require('node:fs');
const { Client } = require('@modelcontextprotocol/client');
const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');

const TEST = `#[test]
fn the_error_says_what_is_wrong() {
    let error = strsim::hamming("ham", "hamming").unwrap_err();
    assert!(error.to_string().contains("length"));
}
`;

async function main() {
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.argv[2], args: ['mcp'], env: process.env }));
  // Once it has listed the tools, the client holds each reply to its tool's schema.
  const { tools } = await client.listTools();
  assert.ok(tools.every((tool) => tool.description && tool.outputSchema));
  assert.ok(!tools.some((tool) => /accept|answer/.test(tool.name)));

  const call = async (name, args) => {
    const reply = await client.callTool({ name, arguments: args });
    assert.ok(!reply.isError, JSON.stringify(reply));
    assert.ok(reply.content[0].text.length < 8000, `${name} says too much`);
    const { state, job } = reply.structuredContent;
    return state === 'running' ? call('poll', { job }) : reply.structuredContent;
  };

  const plan = (await call('plan', { budget: '10m' })).result;
  assert.ok(plan.low <= plan.seconds && plan.seconds <= plan.high && plan.proposals.length === 0);
  const run = await call('run', {});
  assert.deepEqual([run.exitCode, run.result.judged], [0, plan.mutants]);

  const first = await call('results', { status: ['all'] });
  const second = await call('poll', { job: first.job, offset: first.result.nextOffset });
  assert.equal(new Set([...first.result.items, ...second.result.items].map((row) => row.id)).size, 40);

  const { findings } = (await call('triage', {})).result;
  const finding = findings.find(({ item }) => item.includes('Display'));
  assert.equal(finding.cause, 'never-run');
  const id = finding.ids[0];
  assert.equal((await call('show', { id })).result.verdict, 'uncovered');

  writeFileSync('tests/error.rs', TEST);
  const pinned = (await call('verify', { ids: [id] })).result;
  assert.deepEqual([pinned.result, pinned.tests], ['pins-current-behaviour', ['the_error_says_what_is_wrong']]);
  const asked = (await call('ask', { ids: [id], question: pinned.mutants[0].question })).result;
  assert.deepEqual([asked.items[0].id, asked.items[0].intended], [id, null]);

  const cited = {
    ids: [id],
    requirement: process.argv[3],
    quote: 'Returns an error if the strings have different lengths',
  };
  assert.equal((await call('verify', cited)).result.result, 'verified');
  const invented = await client.callTool({
    name: 'verify',
    arguments: { ...cited, quote: 'The error names both lengths' },
  });
  assert.ok(invented.isError);
  assert.match(invented.content[0].text, /the quotation is not in src\/lib.rs/);

  assert.equal((await call('gate', {})).result.decision, 'passed');
  await client.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
