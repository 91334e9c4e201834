// Puts the page together.

const light = new Light();
const list = new List(coroutine => show(coroutine));
/** @type {Coroutine|undefined} */
let inPanes;

/** @param {Coroutine} coroutine */
function drawPanes(coroutine) {
  const {title, file, line, refusal, frame_size} = coroutine;
  find('#name').replaceChildren(make('code', title));
  find('#place').replaceChildren(`${file}:${line}`);
  if (!refusal) find('#place').prepend(make('b', `Frame of ${counted(frame_size, 'byte')}`), ' · ');
  if (isOverBudget(coroutine)) {
    find('#place').prepend(
      make('b.over', `Over the budget of ${counted(data.max_frame_size, 'byte')}`),
      ' · ',
    );
  }
  find('#refusal').textContent = refusal ? `It cannot be lowered: ${refusal}` : '';
  find('#refusal').hidden = !refusal;
  for (const id of ['#outline', '#pictures', '#caption']) find(id).hidden = Boolean(refusal);

  const members = refusal ? [] : membersOf(coroutine);
  for (const [selector, children] of [
    ['#source .pane', drawSource(coroutine)],
    ['#states .pane', refusal ? [] : [drawStates(coroutine)]],
    ['#outline .pane', refusal ? [] : drawOutline(coroutine, members)],
    ['#layout .pane', drawMembers(members)],
    ['#strip', drawStrip(coroutine, members)],
  ]) {
    find(selector).replaceChildren(...children);
    find(selector).scrollTop = 0;
  }
}

/**
 * @param {Coroutine} coroutine
 * @param {number} [label]  to light up
 * @param {Step} [suspension]  whose values to show
 */
function show(coroutine, label, suspension) {
  if (coroutine !== inPanes) drawPanes(coroutine);
  inPanes = coroutine;
  list.mark(coroutine);
  showValues(suspension);
  light.pin(coroutine, label);
}

function summarise() {
  const {coroutines, run} = data;
  const files = [...new Set(coroutines.map(({file}) => file))];
  const where = files.length === 1 ? files[0].split('/').at(-1) : counted(files.length, 'file');
  const refused = coroutines.filter(({refusal}) => refusal).length;
  const over = coroutines.filter(isOverBudget).length;
  if (files.length > 0) document.title = `${where} · galpi explain`;
  find('#summary').textContent = [
    files.length > 0 ? `${counted(coroutines.length, 'coroutine')} in ${where}` : 'No coroutines',
    refused > 0 && `${refused} not lowered`,
    over > 0 && `${over} over the budget`,
    run && `a run with ${counted(run.frames.length, 'frame')}`,
  ]
    .filter(Boolean)
    .join(' · ');

  const notices = [
    files.length === 0 &&
      'There is no coroutine here. Those in headers are shown under --header-filter.',
    run?.cut &&
      `The recording was cut after ${counted(run.max_events, 'event')}, and the program ` +
        'went on. --max-events raises the limit.',
    run && !run.succeeded && `The program ${run.ending}.`,
    run?.steps.length === 0 && 'None of these coroutines was called in the run.',
  ].filter(Boolean);
  find('#notice').textContent = notices.join(' ');
  find('#notice').hidden = notices.length === 0;
}

summarise();
document.querySelectorAll('.pane').forEach(moveByArrows);
if (data.run?.steps.length > 0) {
  new Player(show);
} else if (data.coroutines.length > 0) {
  show(list.sorted[0]);
} else {
  find('main').hidden = find('aside').hidden = true;
}
