// The state diagram: the labels in a column, with jumps forwards on the right and back on the left.

const stateHeight = 26;
const statePitch = 42;
const stateMargin = 44;

/**
 * One path for all such edges from a label, since there may be one to every other.
 * @param {number} from
 * @param {number[]} targets
 * @param {1|-1} side  1 for the right
 */
function arcs(from, targets, side) {
  const edge = side > 0 ? 0 : stateMargin;
  const start = from * statePitch + stateHeight / 2 + 6 * side;
  return targets
    .map(to => {
      const end = to * statePitch + stateHeight / 2 - 6 * side;
      const reach = edge + side * (stateMargin + 10 - 60 / (Math.abs(to - from) + 2));
      return (
        `M${edge} ${start}C${reach} ${start} ${reach} ${end} ${edge + 2 * side} ${end}` +
        `m${5 * side} -4l${-5 * side} 4l${5 * side} 4`
      );
    })
    .join('');
}

/** @param {Coroutine} coroutine */
function drawStates({labels}) {
  const height = (labels.length - 1) * statePitch + stateHeight;
  const [left, middle, right] = ['left', 'middle', 'right'].map(place =>
    makeSvg('svg', {class: place, width: stateMargin, height, 'aria-hidden': 'true'}),
  );
  const diagram = make('div.diagram', left, middle, right);
  // So many edges would be one blot, so only those of the lit label are drawn.
  diagram.classList.toggle('dense', labels.reduce((sum, {next}) => sum + next.length, 0) > 200);
  diagram.style.cssText = `height: ${height}px; --margin: ${stateMargin}px`;

  for (const {label, line, awaits, awaiter, next} of labels) {
    const top = label * statePitch;
    const down = `M${stateMargin / 2} ${top + stateHeight}v${statePitch - stateHeight - 2}m-4 -5l4 5l4 -5`;
    for (const [svg, d] of [
      [
        left,
        arcs(
          label,
          next.filter(to => to <= label),
          -1,
        ),
      ],
      [middle, next.includes(label + 1) ? down : ''],
      [
        right,
        arcs(
          label,
          next.filter(to => to > label + 1),
          1,
        ),
      ],
    ]) {
      if (d) svg.append(standFor(makeSvg('path', {d}), [label]));
    }
    const state = make(
      'button.state',
      make('b', String(label)),
      make('code', awaits),
      make('small', `line ${line}`),
    );
    state.style.cssText = `top: ${top}px; height: ${stateHeight}px`;
    state.title = `${awaits}\nThe awaiter is ${awaiter}`;
    state.setAttribute(
      'aria-label',
      `Label ${label}, line ${line}: ${awaits}. ` + `Next: ${next.join(', ') || 'none'}`,
    );
    diagram.append(standFor(state, [label]));
  }
  return diagram;
}
