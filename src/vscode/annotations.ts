// Which investigations annotate which open documents. Lenses, decorations, hovers and Problems all read this.
import * as vscode from 'vscode';
import type { Investigation } from '../record/investigation';
import type { MarkStore } from '../workspace/mark-store';
import { Mark, type Placed } from '../workspace/marks';
import { isUnfinished, summarize } from '../app/summary';
import { AnnotatedFile } from './annotated-file';
import { reportingErrors } from './notify';
import { sourceName } from './records';
import type { LiveRun, Runs } from './runs';
import { isSql, statementsOf } from './statements';

export class Annotations {
  private readonly files = new Map<vscode.TextDocument, { file: AnnotatedFile; loaded: Promise<void> }>();
  private readonly changed = new vscode.EventEmitter<vscode.TextDocument>();
  readonly onDidChange = this.changed.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly store: MarkStore,
    private readonly runs: Runs,
  ) {
    context.subscriptions.push(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        this.files.get(document)?.file.follow(contentChanges);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.files.get(document)?.file.dispose();
        this.files.delete(document);
      }),
      vscode.workspace.onDidRenameFiles(({ files }) =>
        reportingErrors(() => Promise.all(files.map(({ oldUri, newUri }) => this.move(oldUri, newUri)))),
      ),
      runs.onDidChange((name) => reportingErrors(() => this.showProgress(name))),
    );
  }

  async of(document: vscode.TextDocument): Promise<Placed[]> {
    return isSql(document) ? (await this.fileOf(document)).visible() : [];
  }

  /** The annotation that a record makes, in whichever open document. */
  async find(record: string | undefined): Promise<(Placed & { document: vscode.TextDocument }) | undefined> {
    const file = this.holderOf(record);
    const placed = (await file?.placeAll())?.find(({ mark }) => mark.record === record);
    return file && placed && { ...placed, document: file.document };
  }

  /** Marks the statement while the run lasts, and for good if it reaches a verdict. */
  async attach(document: vscode.TextDocument, { name, run, ended }: LiveRun): Promise<void> {
    const { subject } = run.record;
    if (subject.kind !== 'statement') return;
    const file = await this.fileOf(document);
    const mark = new Mark(name, subject, summarize(run.record));
    mark.place(statementsOf(document));
    file.marks = [...file.marks, mark];
    await this.update(file);
    void ended.then((record) => reportingErrors(() => this.settle(document, mark, record)));
  }

  async clear(document: vscode.TextDocument): Promise<void> {
    await this.remove(await this.fileOf(document), () => true);
  }

  /** A closed file drops the mark of a deleted record when it is next opened. */
  async forget(record: string | undefined): Promise<void> {
    const file = this.holderOf(record);
    if (file) await this.remove(file, (mark) => mark.record === record);
  }

  private holderOf(record: string | undefined): AnnotatedFile | undefined {
    const files = [...this.files.values()].map(({ file }) => file);
    return files.find(({ marks }) => marks.some((mark) => mark.record === record));
  }

  private async showProgress(name: string): Promise<void> {
    const file = this.holderOf(name);
    const mark = file?.marks.find(({ record }) => record === name);
    const summary = mark && (await this.runs.summary(name));
    if (!file || !mark || !summary) return;
    mark.summary = summary;
    this.changed.fire(file.document);
  }

  /** A verdict replaces the statement's earlier ones. A run without one leaves them be. */
  private async settle(document: vscode.TextDocument, mark: Mark, record: Investigation): Promise<void> {
    const file = this.holderOf(mark.record) ?? (document.isClosed ? undefined : await this.fileOf(document));
    if (!file) return;
    const { verdict } = summarize(record);
    if (verdict.level === 'unfinished') return this.remove(file, (other) => other.record === mark.record);
    const placed = await file.placeAll();
    const index = placed.findIndex((place) => place.mark.record === mark.record);
    const outdated = placed.filter(
      ({ statement }, at) => at < index && statement === placed[index]?.statement,
    );
    await this.remove(file, (other) => outdated.some((place) => place.mark === other));
  }

  private async remove(file: AnnotatedFile, unwanted: (mark: Mark) => boolean): Promise<void> {
    file.marks = file.marks.filter((mark) => !unwanted(mark));
    await this.update(file);
  }

  private async update(file: AnnotatedFile): Promise<void> {
    const { document } = file;
    this.changed.fire(document);
    // Another untitled document will take this one's name.
    if (document.isUntitled) return;
    await file.placeAll();
    await this.store.write(
      sourceName(document.uri),
      file.marks.map((mark) => mark.stored()),
    );
  }

  private async fileOf(document: vscode.TextDocument): Promise<AnnotatedFile> {
    let entry = this.files.get(document);
    if (!entry) {
      const file: AnnotatedFile = new AnnotatedFile(
        document,
        () => void reportingErrors(() => this.update(file)),
      );
      entry = { file, loaded: this.load(file) };
      this.files.set(document, entry);
    }
    await entry.loaded;
    return entry.file;
  }

  private async load(file: AnnotatedFile): Promise<void> {
    const marks: Mark[] = [];
    for (const stored of await this.store.read(sourceName(file.document.uri))) {
      const summary = await this.runs.summary(stored.record);
      if (summary?.subject.kind !== 'statement') continue;
      const live = isUnfinished(summary) && this.runs.get(stored.record);
      if (summary.verdict.level === 'unfinished' && !live) continue;
      marks.push(new Mark(stored.record, summary.subject, summary, stored));
    }
    file.marks = marks;
  }

  private async move(from: vscode.Uri, to: vscode.Uri): Promise<void> {
    const marks = await this.store.read(sourceName(from));
    if (marks.length === 0) return;
    await this.store.write(sourceName(to), marks);
    await this.store.write(sourceName(from), []);
    for (const { file } of this.files.values()) {
      if (file.document.uri.toString() !== to.toString()) continue;
      await this.load(file);
      this.changed.fire(file.document);
    }
  }
}
