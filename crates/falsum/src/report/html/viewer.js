'use strict';
// Shows the report that the page holds. All of its text goes in as text nodes, never as markup.
/* global document, location, window */

/**
 * @typedef {{ line: number, column: number }} Position
 * @typedef {object} Mutant
 * @property {string} id
 * @property {string} mutatorName
 * @property {string} replacement
 * @property {{ start: Position, end: Position }} location
 * @property {string} verdict
 * @property {string} severity
 * @property {string} item
 * @property {string} [statusReason]
 * @property {boolean} [static]
 * @property {string[]} [coveredBy]
 * @property {string[]} [killedBy]
 * @typedef {{ path: string, source: string, mutants: Mutant[] }} SourceFile
 * @typedef {{ id: string, name: string, path: string, kills: Mutant[], covers: Mutant[] }} Test
 * @typedef {Node | string | number | false | undefined} Child
 */

const DETECTED = ['killed', 'timeout'];
const UNDETECTED = ['survived', 'uncovered'];
const report = JSON.parse(document.getElementById('report')?.textContent ?? '');

/** @type {SourceFile[]} */
const files = Object.entries(report.files).map(([path, file]) => ({ path, ...file }));
/** @type {Map<string, Test>} */
const tests = new Map();
for (const [path, file] of Object.entries(report.testFiles)) {
  for (const test of file.tests) tests.set(test.id, { ...test, path, kills: [], covers: [] });
}
const owners = new Map(files.flatMap((file) => file.mutants.map((mutant) => [mutant, file])));
for (const mutant of owners.keys()) {
  mutant.killedBy?.forEach((id) => tests.get(id)?.kills.push(mutant));
  mutant.coveredBy?.forEach((id) => tests.get(id)?.covers.push(mutant));
}
/** The verdicts that are marked in the source. */
const shown = new Set(UNDETECTED);

/**
 * Control characters are spelled out, so that they neither vanish nor reorder the text.
 * @param {string} text
 */
function visible(text) {
  const spell = (/** @type {string} */ sign) => `\\u{${sign.charCodeAt(0).toString(16)}}`;
  return text.replace(/[\r\ufeff]/g, '').replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spell);
}

/**
 * @param {string} name A tag, and its class after a dot.
 * @param {...Child} children
 */
function element(name, ...children) {
  const [tag, className = ''] = name.split('.');
  const made = Object.assign(document.createElement(tag), { className });
  for (const child of children) {
    if (child !== false && child !== undefined) made.append(typeof child === 'object' ? child : visible(String(child)));
  }
  return made;
}

/**
 * @param {string} name
 * @param {Node[]} children Perhaps too many to pass as arguments.
 */
function holding(name, children) {
  const made = element(name);
  children.forEach((child) => made.append(child));
  return made;
}

/**
 * @param {string} address
 * @param {string} text
 * @param {string} [className]
 */
function link(address, text, className = '') {
  return Object.assign(element(`a.${className}`, text), { href: `#${address}` });
}

/** @param {string} verdict */
function kindOf(verdict) {
  return DETECTED.includes(verdict) ? 'detected' : UNDETECTED.includes(verdict) ? 'undetected' : 'other';
}

/**
 * @param {Mutant[]} mutants
 * @param {string[]} verdicts
 */
function count(mutants, verdicts) {
  return mutants.filter((mutant) => verdicts.includes(mutant.verdict)).length;
}

/** @param {Mutant[]} mutants */
function score(mutants) {
  const all = count(mutants, [...DETECTED, ...UNDETECTED]);
  return all === 0 ? '-' : `${(Math.floor((1000 * count(mutants, DETECTED)) / all) / 10).toFixed(1)}%`;
}

/**
 * @param {string[]} heads
 * @param {number} texts How many columns come before the numbers.
 * @param {Child[][]} rows
 */
function table(heads, texts, rows) {
  const row = (/** @type {string} */ tag, /** @type {Child[]} */ cells) =>
    element('tr', ...cells.map((cell, index) => element(index < texts ? tag : `${tag}.count`, cell)));
  return holding('table.list', [row('th', heads), ...rows.map((cells) => row('td', cells))]);
}

/**
 * @param {string} title
 * @param {Child[][]} entries
 */
function section(title, entries) {
  const items = entries.map((entry) => element('li', ...entry));
  return items.length > 0 && element('section', element('h2', `${title} (${items.length})`), holding('ul', items));
}

function rulingView() {
  /** @type {{ decision: string, summary: string, loosened: string[], scope: any[] }} */
  const { decision, summary, loosened, scope } = report.gate;
  const rows = scope.map(({ path, reason, extent, names }) => [path, reason, extent, names.join(', ')]);
  return element(
    'div',
    element(`h2.${decision}`, summary),
    section(
      'This change loosens the gate',
      loosened.map((line) => [line]),
    ),
    rows.length > 0 && table(['Changed', 'Reason', 'In scope', 'Names'], 4, rows),
  );
}

function filesView() {
  const all = [...owners.keys()];
  const columns = [...DETECTED, ...UNDETECTED];
  const rows = files.map(({ path, mutants }, index) => [
    link(`file/${index}`, path),
    score(mutants),
    ...columns.map((verdict) => count(mutants, [verdict])),
    mutants.length - count(mutants, columns),
  ]);
  const detected = `the tests detect ${count(all, DETECTED)} of ${count(all, columns)} mutants`;
  return element(
    'main',
    element('h1', all.length > 0 ? `Score ${score(all)}: ${detected}` : 'There is no mutant in scope'),
    report.gate && rulingView(),
    section(
      'This source is not judged',
      (report.unjudged ?? []).map((/** @type {any} */ { path, problem }) => [`${path}: ${problem}`]),
    ),
    rows.length > 0 && table(['File', 'Score', 'Killed', 'Timeout', 'Survived', 'Uncovered', 'Other'], 1, rows),
  );
}

/**
 * @param {Mutant} mutant
 * @param {string[]} lines
 */
function details(mutant, lines) {
  const { start, end } = mutant.location;
  const [before, after] = [lines[start.line - 1].slice(0, start.column - 1), lines[end.line - 1].slice(end.column - 1)];
  const whole = lines.slice(start.line - 1, end.line).join('\n');
  const side = (/** @type {string} */ name, /** @type {string} */ text) =>
    element(name, start.line === end.line ? before.trimStart() : before, element('mark', text), after);
  const named = (/** @type {string[]} */ ids = []) => ids.map((id) => [link(`test/${id}`, tests.get(id)?.name ?? id)]);
  return element(
    'aside',
    element(`h2.${kindOf(mutant.verdict)}`, `${mutant.verdict}: ${mutant.mutatorName} (${mutant.severity})`),
    element('p.faint', `${mutant.item}, line ${start.line}, ${mutant.id}`),
    side('pre.old', whole.slice(before.length, whole.length - after.length)),
    side('pre.new', mutant.replacement),
    mutant.statusReason && element('p', mutant.statusReason),
    mutant.static && element('p', 'This code runs as it is loaded, so every test was tried.'),
    mutant.verdict === 'uncovered' && element('p', 'No test runs this code.'),
    section('Killed by', named(mutant.killedBy)),
    section('Covered by', named(mutant.coveredBy)),
  );
}

/**
 * @param {SourceFile} file
 * @param {Mutant} [chosen]
 */
function fileView(file, chosen) {
  const lines = file.source.split('\n');
  const cells = lines.map((line, index) => {
    const { start, end } = chosen?.location ?? { start: { line: 0, column: 0 }, end: { line: 0, column: 0 } };
    if (index + 1 < start.line || index + 1 > end.line) return element('td', line);
    const [from, to] = [
      index + 1 === start.line ? start.column - 1 : 0,
      index + 1 === end.line ? end.column - 1 : line.length,
    ];
    return element('td', line.slice(0, from), element('mark', line.slice(from, to)), line.slice(to));
  });
  for (const mutant of file.mutants.filter((mutant) => shown.has(mutant.verdict) || mutant === chosen)) {
    const badge = link(`mutant/${mutant.id}`, mutant.mutatorName, kindOf(mutant.verdict));
    badge.title = mutant.verdict;
    if (mutant === chosen) badge.setAttribute('aria-current', 'true');
    cells[mutant.location.start.line - 1].append(badge);
  }
  const filters = [...new Set(file.mutants.map((mutant) => mutant.verdict))].sort().map((verdict) => {
    const box = Object.assign(document.createElement('input'), {
      type: 'checkbox',
      name: verdict,
      checked: shown.has(verdict),
    });
    box.addEventListener('change', () => {
      if (!shown.delete(verdict)) shown.add(verdict);
      render();
      document.getElementsByName(verdict)[0].focus();
    });
    return element(`label.${kindOf(verdict)}`, box, `${verdict} (${count(file.mutants, [verdict])})`);
  });
  const source = holding(
    'table.source',
    cells.map((cell, index) => element('tr', element('td.number', index + 1), cell)),
  );
  return element(
    'main',
    element('h1', `${file.path}: ${score(file.mutants)}`),
    element('p', ...filters),
    element(
      'div.split',
      source,
      chosen
        ? details(chosen, lines)
        : element('aside', element('p.faint', 'Choose a mutant to see its change and its tests.')),
    ),
  );
}

function testsView() {
  const rows = [...tests.values()].map((test) => [
    link(`test/${test.id}`, test.name),
    test.path,
    test.kills.length,
    test.covers.length,
  ]);
  return element(
    'main',
    element('h1', 'Tests'),
    element('p.faint', 'A mutant counts for the first test that kills it, so a test with no kill may still be needed.'),
    table(['Test', 'File', 'Kills', 'Covers'], 2, rows),
  );
}

/** @param {Test} test */
function testView(test) {
  const entry = (/** @type {Mutant} */ mutant) => [
    link(`mutant/${mutant.id}`, `${owners.get(mutant)?.path}:${mutant.location.start.line}`),
    ` ${mutant.mutatorName} in ${mutant.item}, `,
    element(`span.${kindOf(mutant.verdict)}`, mutant.verdict),
  ];
  return element(
    'main',
    element('h1', test.name),
    element('p.faint', test.path),
    section('Runs but misses', test.covers.filter((mutant) => mutant.verdict === 'survived').map(entry)),
    section('Kills', test.kills.map(entry)),
    section('Covers', test.covers.map(entry)),
  );
}

function view() {
  const [kind, id] = location.hash.slice(1).split('/');
  const mutant = kind === 'mutant' ? [...owners.keys()].find((each) => each.id === id) : undefined;
  const file = mutant ? owners.get(mutant) : kind === 'file' && files[Number(id)];
  const test = kind === 'test' && tests.get(id);
  return file ? fileView(file, mutant) : test ? testView(test) : kind === 'tests' ? testsView() : filesView();
}

function render() {
  const menu = element('nav', element('b', 'Falsum'), link('files', 'Files'), link('tests', 'Tests'));
  document.body.replaceChildren(menu, view());
}

function navigate() {
  render();
  const chosen = document.querySelector('[aria-current]');
  if (chosen) /** @type {HTMLElement} */ (chosen).focus();
  else window.scrollTo(0, 0);
}

window.addEventListener('hashchange', navigate);
navigate();
