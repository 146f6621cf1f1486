// The parts of the core that run outside DSH.
export { findWorker, type RunningWorker } from '../../../packages/core/src/operator/control-client.ts'
export { openStoppedReports } from '../../../packages/core/src/operator/reports.ts'
export { stateFolder } from '../../../packages/core/src/operator/state-folder.ts'
export { explain, Problem } from '../../../packages/core/src/problem.ts'
