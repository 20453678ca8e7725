// A probed server's tools, each with a checkbox that edits the filter.
/** @import { Inspection, Tool } from './types.js' */
import { api } from './api.js';
import { announceChange, busy, button, h, notice } from './dom.js';
import { openRunner } from './run.js';

/** Each change reads the filter and writes it back, so they go one at a time. @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/** @param {string} server @param {Tool} tool */
function toolItem(server, tool) {
  const box = h('input', { type: 'checkbox', checked: tool.allowed });
  const run = button('Run', () => openRunner(server, tool), { class: 'quiet', name: `Run ${tool.name}` });
  const showState = () => Object.assign(run, { disabled: !tool.allowed, hidden: tool.appOnly });
  async function change() {
    const enabled = box.checked;
    lastChange = lastChange.catch(() => {}).then(() => api('servers/offer-tool', { name: server, tool: tool.name, enabled }));
    try {
      await lastChange;
      tool.allowed = enabled;
    } finally {
      box.checked = tool.allowed;
      showState();
      announceChange();
    }
  }
  box.addEventListener('change', () => busy(box, change));
  showState();
  const kind = (tool.appOnly && 'for Apps only') || (tool.hasApp && 'App');
  const label = h('label', { class: 'check' }, box, h('span', { class: 'mono' }, tool.name), kind && h('span', { class: 'badge' }, kind));
  return h('li', {}, h('div', {}, label, h('p', { class: 'faint' }, tool.description.trim().split('\n')[0].slice(0, 240))), run);
}

/** Starts the server. @param {string} server */
export async function toolList(server) {
  /** @type {Inspection} */
  const { tools, warnings } = await api('servers/probe', { name: server });
  const summary = notice('good', `It answered, with ${tools.length} ${tools.length === 1 ? 'tool' : 'tools'}. Agents get those that are ticked.`);
  return h('div', {}, summary, ...warnings.map((warning) => notice('warning', warning)), h('ul', { class: 'tools' }, ...tools.map((tool) => toolItem(server, tool))));
}
