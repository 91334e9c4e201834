// The list of coroutines. It draws a batch at a time, since a project may have thousands.

class List {
  static #batch = 100;

  /** @type {Coroutine[]} Largest first, and those that were refused last. */
  sorted = [...data.coroutines].sort((a, b) => (b.frame_size ?? 0) - (a.frame_size ?? 0));
  /** @type {Map<Element, Coroutine>} */
  #rows = new Map();
  /** @type {Coroutine|undefined} */
  #current;
  #limit = List.#batch;

  /** @param {(coroutine: Coroutine) => void} choose */
  constructor(choose) {
    const filter = find('#filter');
    filter.addEventListener('input', () => {
      this.#limit = List.#batch;
      this.#draw();
    });
    filter.addEventListener('keydown', event => {
      if (event.key === 'Enter') find('#list button')?.click();
      if (event.key !== 'ArrowDown') return;
      event.preventDefault();
      find('#list button')?.focus();
    });
    find('#more').addEventListener('click', () => {
      const shown = this.#rows.size;
      this.#limit += List.#batch;
      this.#draw();
      [...this.#rows.keys()][shown].focus();
    });
    find('#list').addEventListener('click', event => {
      const coroutine = this.#rows.get(event.target.closest('button'));
      if (coroutine) choose(coroutine);
    });
    moveByArrows(find('#list'));
    this.#draw();
  }

  /** @param {Coroutine|undefined} current */
  mark(current) {
    this.#current = current;
    // The whole list is one stop for the Tab key.
    let stop = this.#rows.keys().next().value;
    for (const [row, coroutine] of this.#rows) {
      row.setAttribute('aria-current', String(coroutine === current));
      row.tabIndex = -1;
      if (coroutine === current) stop = row;
    }
    if (!stop) return;
    stop.tabIndex = 0;
    reveal(find('#list-scroll'), stop);
  }

  #draw() {
    const words = find('#filter').value.toLowerCase().split(/\s+/);
    const matches = this.sorted.filter(({title, file}) => {
      const text = `${title} ${file}`.toLowerCase();
      return words.every(word => text.includes(word));
    });
    this.#rows = new Map(matches.slice(0, this.#limit).map(each => [this.#row(each), each]));
    find('#list').replaceChildren(...[...this.#rows.keys()].map(row => make('li', row)));
    const isPartial = matches.length > this.#limit;
    find('#more').hidden = !isPartial;
    find('#matches').textContent = isPartial
      ? `The largest ${this.#limit} of ${matches.length}.`
      : matches.length > 0
        ? ''
        : 'No coroutine matches.';
    this.mark(this.#current);
  }

  /** @param {Coroutine} coroutine */
  #row(coroutine) {
    const {title, file, line, refusal, frame_size} = coroutine;
    const size = refusal ? 'not lowered' : `${frame_size.toLocaleString('en')} B`;
    const row = make(
      'button',
      make('code', title),
      make('span.size', size),
      make('small', `${file.split('/').at(-1)}:${line}`),
    );
    if (isOverBudget(coroutine)) row.append(make('small.over', 'over budget'));
    row.title = `${title}\n${file}:${line}`;
    row.style.setProperty(
      '--share',
      `${refusal ? 0 : (100 * frame_size) / this.sorted[0].frame_size}%`,
    );
    return row;
  }
}
