// The two panes of code: the source and the outline.

const keywords = new Set(
  `auto bool break case catch char class const constexpr continue decltype
  default delete do double else enum false float for goto if inline int long mutable new noexcept
  nullptr return short signed sizeof static struct switch template this throw true try typename
  union unsigned using void while`.split(/\s+/),
);
const tokenPattern =
  /(\/\/.*|\/\*[^]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\d[\w.']*|[\p{L}_][\p{L}\p{N}_]*)/u;

/** @param {string} token */
function colourOf(token) {
  if (/^\/[/*]/.test(token)) return 'comment';
  if (/^(["'].|\d)/.test(token)) return 'literal';
  if (/^co_(await|yield|return)$/.test(token)) return 'suspender';
  return keywords.has(token) ? 'keyword' : undefined;
}

/**
 * @param {string} text
 * @returns {HTMLElement[]} a span of coloured text for each line
 */
function coloured(text) {
  const lines = [make('span')];
  for (const token of text.split(tokenPattern)) {
    const colour = colourOf(token);
    token.split(/\r\n?|\n/).forEach((part, index) => {
      if (index > 0) lines.push(make('span'));
      if (part) lines.at(-1).append(colour ? make(`span.${colour}`, part) : part);
    });
  }
  return lines;
}

/**
 * A long line wraps to below its own indentation.
 * @param {HTMLElement} text
 */
function hang(text) {
  const spaces = /^\s*/.exec(text.textContent)[0].replaceAll('\t', '    ').length;
  text.style.setProperty('--hang', `${Math.min(spaces, 12) + 4}ch`);
}

/** @param {Label} label */
function badge({label, awaits}) {
  // The number is drawn by the style sheet, so that copied source does not have it.
  const button = standFor(make('button.badge'), [label]);
  button.setAttribute('aria-label', `Label ${label}: ${awaits}`);
  return button;
}

/** @param {Coroutine} coroutine */
function drawSource({source, labels}) {
  const lines = [make('span.text')];
  const badged = new Set();
  for (const piece of source.pieces) {
    for (const label of [...piece.labels].reverse()) {
      if (!badged.has(label)) lines.at(-1).append(badge(labels[label]));
      badged.add(label);
    }
    coloured(piece.text).forEach((span, index) => {
      if (index > 0) lines.push(make('span.text'));
      if (piece.member !== undefined) {
        standFor(span, piece.saved_at, piece.member);
        span.classList.add(piece.saved_at.length === labels.length ? 'always' : 'saved');
      } else if (piece.labels.length > 0) {
        standFor(span, piece.labels);
      }
      lines.at(-1).append(span);
    });
  }
  return lines.map((text, index) => {
    hang(text);
    const line = make('div.line', text);
    line.dataset.line = source.line + index;
    return line;
  });
}

/**
 * @param {Coroutine} coroutine
 * @param {Member[]} members
 */
function drawOutline({outline}, members) {
  const reached = new Set();
  return outline.map(({text, label, member}) => {
    const named = members.filter(each => each.name === member);
    // One stop for the keyboard at each label, though it has several lines.
    const isStop = named.length > 0 || (label !== undefined && !reached.has(label));
    reached.add(label);
    const content = make('span.text', ...coloured(text));
    hang(content);
    const line = make(isStop ? 'button.line' : 'div.line', content);
    if (named.length > 0) {
      line.classList.add(named[0].role);
      standFor(line, [...new Set(named.flatMap(each => each.labels))], member);
    } else if (label !== undefined) {
      standFor(line, [label]);
    }
    return line;
  });
}
