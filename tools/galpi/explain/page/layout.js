// The frame's layout: a strip drawn to scale, and a row for each member.

/**
 * @param {Coroutine} coroutine
 * @param {Member[]} members
 */
function drawStrip({frame_size}, members) {
  // Of those that share an offset, the smallest is drawn last, so that each can be pointed at.
  return [...members]
    .sort((a, b) => b.size - a.size)
    .map(({name, size, offset, labels, role}) => {
      const block = standFor(make(`span.${role}`), labels, name);
      block.style.cssText = `left: ${(100 * offset) / frame_size}%; width: ${(100 * size) / frame_size}%`;
      block.title = `${name}: ${counted(size, 'byte')} at offset ${offset}`;
      return block;
    });
}

/** @param {Member[]} members */
function drawMembers(members) {
  const slots = [];
  members.forEach(({name, type, size, offset, labels, role}, index) => {
    const isShared = offset === members[index - 1]?.offset;
    if (!isShared) slots.push(make('div.slot'));
    const row = make(
      `button.member.${role}`,
      make('small.offset', isShared ? 'or' : `+${offset}`),
      make('code.name', name),
      make('code.value'),
      make('code.type', type),
      make('small.size', `${size} B`),
    );
    row.title =
      `${type}, ${counted(size, 'byte')} at offset ${offset}` +
      (isShared ? '. It shares its place with what is never alive at the same time.' : '');
    slots.at(-1).append(standFor(row, labels, name));
  });
  return slots;
}

/**
 * Writes recorded values into the rows of the members that were saved with them.
 * @param {Step} [suspension]
 */
function showValues(suspension) {
  for (const row of document.querySelectorAll('#layout .member')) {
    const found =
      labelsOf(row).includes(suspension?.label) &&
      suspension.values.find(({name}) => name === row.dataset.member);
    row.querySelector('.value').textContent = found ? `= ${found.value}` : '';
  }
}
