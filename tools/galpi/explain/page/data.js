// What the command wrote into the page. docs/explain.md describes the fields of --format=json; the
// page also has each coroutine's `title`, `source` and `outline`.

/**
 * @typedef {{name: string, type: string, size: number, offset: number}} Item
 * @typedef {{label: number, line: number, awaits: string, awaiter: string, saved: Item[],
 *            saved_size: number, next: number[]}} Label
 *
 * @typedef {object} Piece  A stretch of source text.
 * @property {string} text
 * @property {number[]} labels  Those of the awaits that it is part of, innermost first.
 * @property {string} [member]  The saved variable that it declares.
 * @property {number[]} [saved_at]
 *
 * @typedef {object} Coroutine  One with a `refusal` has none of the fields after that.
 * @property {string} name
 * @property {string} title
 * @property {string} file
 * @property {number} line
 * @property {{line: number, pieces: Piece[]}} source
 * @property {string} [refusal]
 * @property {number} frame_size
 * @property {Item[]} always_saved
 * @property {Item[]} bookkeeping
 * @property {Label[]} labels
 * @property {{text: string, label?: number, member?: string}[]} outline
 *
 * @typedef {{name: string, coroutine?: number, creator?: number}} Frame
 *
 * @typedef {object} Step
 * @property {'create'|'resume'|'suspend'|'leave'|'destroy'} kind
 * @property {number} frame
 * @property {number} thread
 * @property {number} [label]
 * @property {string} [how]
 * @property {number} [by]
 * @property {number} [after]
 * @property {boolean} [returns]
 * @property {{name: string, value: string}[]} [values]
 *
 * @typedef {{frames: Frame[], steps: Step[], ending: string, succeeded: boolean, cut: boolean,
 *            max_events: number}} Run
 */

/** @type {{coroutines: Coroutine[], max_frame_size?: number, run?: Run}} */
const data = JSON.parse(document.getElementById('data').textContent);

/**
 * @typedef {Item & {labels: number[], role: 'saved'|'always'|'bookkeeping'}} Member
 *
 * Everything in a frame, once, with the labels at which it is there.
 * @param {Coroutine} coroutine
 * @returns {Member[]} by offset
 */
function membersOf(coroutine) {
  const labels = coroutine.labels.map(({label}) => label);
  const slots = new Map();
  for (const {label, saved} of coroutine.labels) {
    for (const item of saved) {
      const key = `${item.offset} ${item.name} ${item.type}`;
      if (!slots.has(key)) slots.set(key, {...item, labels: [], role: 'saved'});
      slots.get(key).labels.push(label);
    }
  }
  return [
    ...coroutine.bookkeeping.map(item => ({...item, labels, role: 'bookkeeping'})),
    ...coroutine.always_saved.map(item => ({...item, labels, role: 'always'})),
    ...slots.values(),
  ].sort((a, b) => a.offset - b.offset);
}

/** @param {Coroutine} coroutine */
function isOverBudget(coroutine) {
  return coroutine.frame_size > (data.max_frame_size ?? Infinity);
}
