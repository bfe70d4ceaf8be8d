// A lesson's page is sent a LessonState, and answers with these.
import type { LessonIntent } from '../view/lesson/intents';
import type { FromPanel } from './messages';

export type FromLesson = FromPanel | LessonIntent;
