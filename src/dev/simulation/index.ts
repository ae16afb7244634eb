export { SimulatedAgent, SUPERVISOR_CAPABILITIES } from './agent.js';
export { SimulatedBridge } from './bridge.js';
export { BUILDS } from './builds.js';
export { startSimulation } from './simulation.js';
