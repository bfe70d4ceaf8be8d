// What each command does. This module and all behind it load at the first command, not at activation.
import type { CommandArgs, CommandName } from '../../workspace/command-ids';
import { learn, openAsLesson } from '../lessons/commands';
import { forgetPasswords } from '../prompts';
import type { Services } from '../services';
import { addTarget } from './add-target';
import { clearAnnotations, writeFindings } from './annotate';
import { doctor } from './doctor';
import { exportRecord } from './export';
import { runAgain } from './follow-up';
import { cancel, compare, deleteInvestigation, openInvestigation } from './history';
import { investigate, investigateRunning, investigateWith } from './investigate';
import { openGuide, openManual } from './manual';
import { investigateAll } from './investigate-all';
import { newPlaybook, openPlaybook } from './own-playbooks';
import { editParameters } from './parameters';
import { removeTarget, selectTarget } from './pick-target';
import { openPastedPlan, openPlanFile } from './saved-plan';

export const HANDLERS: Record<CommandName, (services: Services, args: CommandArgs) => Promise<unknown>> = {
  investigate,
  investigateWith,
  investigateStepByStep: (services, args) => investigateWith(services, args, true),
  investigateAll,
  investigateRunning,
  cancel,
  editParameters,
  writeFindings,
  clearAnnotations,
  openPastedPlan,
  openPlanFile,
  openInvestigation,
  runAgain,
  compare,
  export: exportRecord,
  deleteInvestigation,
  addTarget,
  selectTarget,
  editTargets: ({ targets }, { target }) => targets.edit(target),
  removeTarget,
  doctor,
  forgetPasswords: ({ context }) => forgetPasswords(context.secrets),
  newPlaybook,
  openPlaybook,
  learn,
  openAsLesson,
  openGuide,
  openManual,
};
