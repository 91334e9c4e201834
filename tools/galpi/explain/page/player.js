// Steps through the recorded run, and shows the frames that there are at each step.

const hasThreads = data.run?.steps.some(({thread}) => thread !== data.run.steps[0].thread);

/**
 * @typedef {object} FrameState
 * @property {number} frame
 * @property {number} [label]
 * @property {number} [thread]  The one that last resumed it.
 * @property {Step} [suspension]  Its latest, which has the values.
 * @property {'created'|'running'|'on the stack'|'suspended'|'finished'|'freed'} status
 */

/**
 * Plays the steps from the first, which makes a step back as simple as one forwards.
 * @param {number} position  the last step to play
 * @returns {Map<number, FrameState>}
 */
function replay(position) {
  const states = new Map();
  const stacks = new Map();
  let freed;
  for (const step of data.run.steps.slice(0, position + 1)) {
    const {kind, frame, thread, label} = step;
    states.delete(freed);
    if (!stacks.has(thread)) stacks.set(thread, []);
    const stack = stacks.get(thread);
    if (kind === 'create') states.set(frame, {frame, status: 'created'});
    const state = states.get(frame) ?? {};
    if (kind === 'resume') {
      Object.assign(state, {label, thread, status: 'running'});
      stack.push(frame);
    } else if (kind === 'suspend') {
      const status = {declined: 'running', final: 'finished'}[step.how] ?? 'suspended';
      Object.assign(state, {label, status, suspension: step});
    } else if (kind === 'destroy') {
      state.status = 'freed';
      freed = frame;
    }
    if (step.returns) stack.splice(stack.lastIndexOf(frame), 1);
    if (kind === 'leave' && step.how === 'finished') state.status = 'finished';
  }
  for (const stack of stacks.values()) {
    for (const frame of stack.slice(0, -1)) {
      if (states.get(frame)?.status === 'running') states.get(frame).status = 'on the stack';
    }
  }
  return states;
}

/**
 * @param {Map<number, FrameState>} states
 * @returns {{state: FrameState, depth: number}[]} each frame after its creator
 */
function asTree(states) {
  const children = new Map([[undefined, []], ...[...states.keys()].map(frame => [frame, []])]);
  for (const state of states.values()) {
    (children.get(data.run.frames[state.frame].creator) ?? children.get(undefined)).push(state);
  }
  const rows = [];
  const pending = children
    .get(undefined)
    .reverse()
    .map(state => ({state, depth: 0}));
  while (pending.length > 0) {
    const row = pending.pop();
    rows.push(row);
    for (const state of children.get(row.state.frame).reverse()) {
      pending.push({state, depth: row.depth + 1});
    }
  }
  return rows;
}

/**
 * @param {FrameState} state
 * @param {number} depth
 */
function drawFrame({frame, label, thread, suspension, status}, depth) {
  const card = make('button.frame', frameName(frame), make('span.status', status));
  if (hasThreads && status === 'running') card.lastChild.append(` on thread ${thread}`);
  Object.assign(card.dataset, {frame, status});
  card.style.setProperty('--depth', Math.min(depth, 4));
  if (status !== 'freed') {
    const isPast = status === 'running' || status === 'on the stack';
    if (label !== undefined)
      card.append(make('small.at', `${isPast ? 'from' : 'at'} label ${label}`));
    for (const {name, value} of suspension?.values ?? []) {
      card.append(make('code.local', `${name} = `, make('span.value', value)));
      card.lastChild.title = `${name} = ${value}\nas it was at label ${suspension.label}`;
    }
  }
  return card;
}

class Player {
  static #mostFrames = 40;

  #position = 0;
  /** @type {Map<number, FrameState>} */
  #states = new Map();
  /** The frame in the panes. */
  #inspected = 0;
  #show;

  /** @param {(coroutine: Coroutine, label?: number, suspension?: Step) => void} show */
  constructor(show) {
    this.#show = show;
    const last = data.run.steps.length - 1;
    const slider = find('#position');
    slider.max = last;
    slider.addEventListener('input', () => this.#go(slider.valueAsNumber));
    for (const id of ['first', 'back', 'next', 'last']) {
      find(`#${id}`).addEventListener('click', () => this.#move(id));
    }
    find('#follow').addEventListener('change', () => this.#markButtons());
    document.addEventListener('keydown', event => {
      const move = {ArrowLeft: 'back', ArrowRight: 'next'}[event.key];
      if (
        !move ||
        event.altKey ||
        event.ctrlKey ||
        event.metaKey ||
        event.target.matches('#filter, #position')
      )
        return;
      event.preventDefault();
      this.#move(move);
    });
    find('#frames').addEventListener('click', event => {
      const card = event.target.closest('.frame');
      if (card) this.#inspect(Number(card.dataset.frame));
    });
    moveByArrows(find('#frames'));
    find('#run').hidden = find('#alive').hidden = false;
    this.#go(0);
  }

  /** @returns {Record<string, number|undefined>} the step that each button leads to */
  #destinations() {
    const follows = find('#follow').checked;
    const positions = data.run.steps.flatMap(({frame}, position) =>
      !follows || frame === this.#inspected ? position : [],
    );
    const before = positions.filter(position => position < this.#position);
    const after = positions.filter(position => position > this.#position);
    return {first: before[0], back: before.at(-1), next: after[0], last: after.at(-1)};
  }

  #markButtons() {
    // Not `disabled`, which would take the focus away.
    for (const [id, position] of Object.entries(this.#destinations())) {
      find(`#${id}`).setAttribute('aria-disabled', position === undefined);
    }
  }

  /** @param {string} button */
  #move(button) {
    const position = this.#destinations()[button];
    if (position !== undefined) this.#go(position);
  }

  /** @param {number} position */
  #go(position) {
    const {steps, cut, ending} = data.run;
    this.#position = position;
    const step = steps[this.#position];
    const isLast = this.#position === steps.length - 1;
    find('#position').value = this.#position;
    find('#count').textContent = `Step ${this.#position + 1} of ${steps.length}`;
    find('#position').setAttribute('aria-valuetext', find('#count').textContent);
    find('#story').replaceChildren(
      ...(hasThreads ? [make('span.thread', `thread ${step.thread}`), ' '] : []),
      ...tell(step),
      ...(isLast
        ? [' ', make('b', cut ? 'The recording was cut here.' : `The program ${ending}.`)]
        : []),
    );

    this.#states = replay(this.#position);
    this.#drawFrames(step.frame);
    this.#inspect(step.frame);
  }

  /** @param {number} current  The frames that are drawn are those near it. */
  #drawFrames(current) {
    const rows = asTree(this.#states);
    const at = rows.findIndex(({state}) => state.frame === current);
    const first = Math.max(
      0,
      Math.min(at - Player.#mostFrames / 2, rows.length - Player.#mostFrames),
    );
    const shown = rows.slice(first, first + Player.#mostFrames);
    const hadFocus = find('#frames').contains(document.activeElement);
    find('#frames').replaceChildren(
      ...shown.map(({state, depth}) => make('li', drawFrame(state, depth))),
    );
    if (shown.length < rows.length) {
      find('#frames').append(
        make('li.rest', `and ${counted(rows.length - shown.length, 'other frame')}`),
      );
    }
    if (hadFocus) (find(`.frame[data-frame="${current}"]`) ?? find('#next')).focus();
  }

  /** @param {number} frame */
  #inspect(frame) {
    this.#inspected = frame;
    this.#markButtons();
    for (const card of document.querySelectorAll('.frame')) {
      const isCurrent = Number(card.dataset.frame) === frame;
      card.setAttribute('aria-current', isCurrent);
      if (isCurrent) reveal(find('#frames'), card);
    }
    const {label, suspension, status} = this.#states.get(frame) ?? {status: 'freed'};
    const coroutine = data.coroutines[data.run.frames[frame].coroutine];
    if (status === 'freed') {
      const step = data.run.steps[this.#position];
      this.#show(coroutine, step.frame === frame ? step.label : undefined);
    } else {
      this.#show(coroutine, label, suspension);
    }
  }
}
