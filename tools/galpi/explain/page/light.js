// What lights up together. An element stands either for labels (data-labels), or for a member of
// the frame (data-member) and the labels at which that is saved (data-labels again).

/** @typedef {{labels: number[], member?: string}} Subject */

/**
 * @template {Element} E
 * @param {E} element
 * @param {number[]} labels  Pointing at a label's element picks the first.
 * @param {string} [member]
 */
function standFor(element, labels, member) {
  element.dataset.labels = labels.join(' ');
  if (member !== undefined) element.dataset.member = member;
  return element;
}

/** @param {Element} element */
const labelsOf = element => element.dataset.labels.split(' ').filter(Boolean).map(Number);

/**
 * @param {EventTarget|null} target
 * @returns {Subject|undefined}
 */
function subjectAt(target) {
  const element = target?.closest('[data-labels]');
  if (!element) return undefined;
  const {member} = element.dataset;
  return {labels: labelsOf(element).slice(0, member === undefined ? 1 : undefined), member};
}

/**
 * @param {string[]} words
 * @returns {(Node|string)[]}
 */
function codeList(words) {
  const most = 6;
  const shown = words
    .slice(0, most)
    .flatMap(word => [', ', make('code', word)])
    .slice(1);
  return words.length > most ? [...shown, ` and ${words.length - most} more`] : shown;
}

/**
 * The same in words, for those who cannot see the panes or the colours.
 * @param {Coroutine} coroutine
 * @param {Subject} [subject]
 * @returns {(Node|string)[]}
 */
function captionFor(coroutine, subject) {
  if (!subject) {
    return [
      'Point at a ',
      make('code', 'co_await'),
      ' to see its label and what is saved there, ',
      'or at a member of the frame to see where it is needed. A click keeps it lit.',
    ];
  }
  const {labels, member} = subject;
  if (member !== undefined) {
    if (labels.length === coroutine.labels.length) {
      return [make('code', member), ' is in the frame at every label.'];
    }
    return [
      make('code', member),
      ` is saved at ${labels.length === 1 ? 'label' : 'labels'} `,
      ...codeList(labels.map(String)),
      '.',
    ];
  }
  const {label, line, saved, saved_size, next} = coroutine.labels[labels[0]];
  const role =
    label === 0
      ? 'before the body starts'
      : label === coroutine.labels.length - 1
        ? 'after the body has ended'
        : `on line ${line}`;
  return [
    make('b', `Label ${label}`),
    `, ${role}, saves `,
    ...(saved.length ? codeList(saved.map(item => item.name)) : ['nothing']),
    ` (${counted(saved_size, 'byte')}), besides the promise and the parameters.`,
    ...(next.length ? [' Next: label ', ...codeList(next.map(String)), '.'] : []),
  ];
}

class Light {
  /** @type {Coroutine|undefined} */
  #coroutine;
  /** @type {Subject|undefined} What stays lit while nothing is pointed at. */
  #pinned;

  constructor() {
    const panes = find('#panes');
    const point = event => this.#show(subjectAt(event.target) ?? this.#pinned, event.target);
    panes.addEventListener('mouseover', point);
    panes.addEventListener('focusin', point);
    panes.addEventListener('mouseleave', () => this.#show(this.#pinned));
    panes.addEventListener('focusout', event => {
      if (!panes.contains(event.relatedTarget)) this.#show(this.#pinned);
    });
    panes.addEventListener('click', event => {
      this.#pinned = subjectAt(event.target);
      point(event);
    });
    document.addEventListener('keydown', event => {
      if (event.key === 'Escape' && this.#coroutine) this.pin(this.#coroutine);
    });
  }

  /**
   * @param {Coroutine} coroutine  the one in the panes
   * @param {number} [label]
   */
  pin(coroutine, label) {
    this.#coroutine = coroutine;
    this.#pinned = coroutine.labels?.[label] && {labels: [label]};
    this.#show(this.#pinned);
  }

  /**
   * @param {Subject} [subject]
   * @param {Node} [origin]  Its pane stays still, or else it would move under the pointer.
   */
  #show(subject, origin) {
    const labels = new Set(subject?.labels);
    for (const element of document.querySelectorAll('#panes [data-labels]')) {
      const {member} = element.dataset;
      const isOther = member !== undefined && (subject?.member ?? member) !== member;
      const isLit = !isOther && labelsOf(element).some(label => labels.has(label));
      element.classList.toggle('lit', isLit);
      element.classList.toggle(
        'picked',
        isLit && member !== undefined && member === subject.member,
      );
    }
    if (!this.#coroutine.refusal)
      find('#caption').replaceChildren(...captionFor(this.#coroutine, subject));

    for (const pane of document.querySelectorAll('.pane')) {
      if (origin && pane.contains(origin)) continue;
      const lit = ['.picked', '.lit:not([data-member])', '.lit.saved']
        .map(selector => pane.querySelectorAll(selector))
        .find(found => found.length > 0);
      if (lit) reveal(pane, lit[0], lit[lit.length - 1]);
    }
  }
}
