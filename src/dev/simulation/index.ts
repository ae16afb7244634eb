export { SimulatedAgent, type SimulatedAgentOptions, SUPERVISOR_CAPABILITIES } from './agent.js';
export { SimulatedBridge } from './bridge.js';
export { BUILDS } from './builds.js';
export { type Simulation, startSimulation } from './simulation.js';
