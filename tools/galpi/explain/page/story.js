// A step of the run in a sentence. It says only what the recording shows.

/** @param {number} frame */
function frameName(frame) {
  return make('code.frame-name', data.run.frames[frame].name, make('small', ` #${frame + 1}`));
}

/**
 * An event loop leaves no trace of why it chose a frame, but what ran before is often the reason.
 * @param {Step} step
 */
function whatRanBefore({frame, label, after}) {
  const {frames} = data.run;
  if (after === undefined) return [];
  const relation =
    label === 0 && frames[frame].creator === after
      ? 'its creator'
      : frames[after].creator === frame
        ? 'which it created'
        : undefined;
  return relation
    ? [' The last to run on this thread was ', frameName(after), `, ${relation}.`]
    : [];
}

/** @param {Step} step */
function tellResumption(step) {
  const {frame, label, how, by} = step;
  const goesOn = [frameName(frame), label === 0 ? ' starts' : ` resumes at label ${label}`];
  switch (how) {
    case 'call':
      return [...goesOn, ' at once, without suspending at label 0.'];
    case 'hand_over':
      return [
        frameName(by),
        ' hands over by returning a handle from await_suspend, so ',
        ...goesOn,
        '.',
      ];
    case 'nested':
      return [...goesOn, ', called from inside ', frameName(by), ', which is still on the stack.'];
    default:
      return [
        ...goesOn,
        ', called from outside the recorded coroutines, as by an event loop.',
        ...whatRanBefore(step),
      ];
  }
}

/** @param {Step} step */
function tellSuspension({frame, label, how, returns}) {
  const name = frameName(frame);
  if (how === 'declined') {
    return [name, ` reaches label ${label}, but await_suspend does not suspend it, so it goes on.`];
  }
  if (how === 'initial') return [name, ' reaches label 0, where it waits to be started.'];
  if (how === 'final')
    return [name, ` has finished. It stays at label ${label} until it is destroyed.`];
  return returns
    ? [name, ` stores label = ${label} and returns: it is suspended.`]
    : [name, ` stores label = ${label} and calls await_suspend.`];
}

/** @param {Step} step */
function tellDestruction({frame, label, how, by}) {
  const name = frameName(frame);
  const inside = by === undefined ? [] : [', from inside ', frameName(by)];
  switch (how) {
    case 'finished':
      return [name, ' has ended, and its frame is freed.'];
    case 'suspended':
      return [
        name,
        ` is destroyed while it waits at label ${label}`,
        ...inside,
        '. The rest of its body never runs.',
      ];
    default:
      return ['The frame of ', name, ' is freed', ...inside, '.'];
  }
}

/**
 * @param {Step} step
 * @returns {(Node|string)[]}
 */
function tell(step) {
  const name = frameName(step.frame);
  switch (step.kind) {
    case 'create':
      return step.by === undefined
        ? ['A call from outside the recorded coroutines makes the frame ', name, '.']
        : ['A call from inside ', frameName(step.by), ' makes the frame ', name, '.'];
    case 'resume':
      return tellResumption(step);
    case 'suspend':
      return tellSuspension(step);
    case 'destroy':
      return tellDestruction(step);
    default:
      return step.how === 'finished'
        ? [name, ' has ended.']
        : ['The resume function of ', name, ' returns.'];
  }
}
