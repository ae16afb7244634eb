import { runWorkflow, takeStep } from './model-answers.js';

/** Each number stands first for that step's request, and then for its workflow. */
const ORDERS = {
  1: [[0, 0]],
  2: [
    [0, 0, 1, 1],
    [0, 1, 0, 1],
    [1, 1, 0, 0],
    [1, 0, 1, 0],
  ],
};

/**
 * Where the model may stand after steps that were sent at once and got these answers: once for
 * each order that explains them. `objections` says why the other orders do not.
 */
export function outcomesOf(model, steps, answers) {
  const models = [];
  const objections = new Set();
  for (const order of ORDERS[steps.length]) {
    const next = structuredClone(model);
    const objection = follow(next, order, steps, answers);
    if (objection) objections.add(objection);
    else models.push(next);
  }
  return { models, objections: [...objections] };
}

function follow(model, order, steps, answers) {
  for (const [position, index] of order.entries()) {
    if (order.indexOf(index) < position) {
      runWorkflow(model, steps[index]);
      continue;
    }
    const allowed = takeStep(model, steps[index], answers[index]);
    if (allowed.includes(answers[index])) continue;
    return `Step ${steps[index].id} got ${answers[index]} instead of ${allowed.join(' or ')}.`;
  }
  return undefined;
}
