export interface Stop {
  address: string;
  eta: Date;
}

const WINDOW_MINUTES = 20;

/** The span that a recipient is shown, around the estimated time. */
export function formatArrivalWindow(stop: Stop): string {
  const shifted = (minutes: number) => new Date(stop.eta.getTime() + minutes * 60_000);
  const clock = (time: Date) => time.toTimeString().slice(0, 5);
  return `${clock(shifted(-WINDOW_MINUTES / 2))}-${clock(shifted(WINDOW_MINUTES / 2))}`;
}
