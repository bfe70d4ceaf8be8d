// The answers given in each lesson, kept across restarts.
import type * as vscode from 'vscode';
import type { Answers } from '../../record/lesson';

const keyOf = (lesson: string): string => `lessonAnswers.${lesson}`;

export function answersIn({ globalState }: vscode.ExtensionContext, lesson: string): Answers {
  return globalState.get<Answers>(keyOf(lesson), []);
}

export async function keepAnswers(
  { globalState }: vscode.ExtensionContext,
  lesson: string,
  answers: Answers,
): Promise<void> {
  await globalState.update(keyOf(lesson), answers);
}
