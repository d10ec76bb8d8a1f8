// The worker's half and the page's half, joined without a browser.
import { History } from '../../viewer/page/history.js';
import { Projector } from '../../viewer/worker/projector.js';
import { openReplaySource } from '../../viewer/worker/replay-source.js';

export function connect(source, stock?) {
  const history = new History(source.outline);
  const reports = [];
  const take = (report) => (report.type === 'progress' ? history.take(report.progress) : reports.push(report));
  const projector = new Projector(source, take, stock);
  const run = (index = 0, hasContacts = false) => {
    projector.focus = { index, hasContacts };
    while (projector.work());
    projector.flush();
    return history.frames.get(index);
  };
  const ask = (question) => {
    projector.question = question;
    run();
    return reports.pop();
  };
  run();
  return { history, reports, run, ask };
}

export const fileOf = (replay) => new File([replay], 'test.cairn');

export const open = async (replay, stock?, game?) => connect(await openReplaySource(fileOf(replay), game), stock);
