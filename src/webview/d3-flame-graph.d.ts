// The part of d3-flame-graph that is used here. The package ships no types.
declare module 'd3-flame-graph' {
  export interface FlameNode<Data> {
    data: Data;
    parent: FlameNode<Data> | null;
    children?: FlameNode<Data>[];
    highlight?: boolean;
  }

  export interface Chart<Data> {
    (selection: unknown): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    transitionDuration(ms: number): this;
    resetHeightOnZoom(reset: boolean): this;
    sort(byName: boolean): this;
    setLabelHandler(label: (node: FlameNode<Data>) => string): this;
    setColorMapper(colour: (node: FlameNode<Data>) => string): this;
    setSearchMatch(matches: (node: FlameNode<Data>, term: string) => boolean): this;
    onClick(handler: (node: FlameNode<Data>) => void): this;
    onHover(handler: (node: FlameNode<Data>) => void): this;
    findById(id: number): FlameNode<Data>;
    zoomTo(node: FlameNode<Data>): void;
    search(term: string): void;
    update(): this;
  }

  export default function flamegraph<Data>(): Chart<Data>;
}
