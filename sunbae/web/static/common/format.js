// Numbers and times, in the page's language and the company's time zone.
import { language } from "../words.js";
import { shared } from "./state.js";

export const number = (value) => (value ?? 0).toLocaleString(language());

export const moment = (time) =>
  new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short", timeZone: shared.session.timezone });

export const dayOf = (time) => new Date(time).toLocaleDateString(language(), { dateStyle: "medium", timeZone: shared.session.timezone });

// `day` is a calendar day such as 2026-03-02, which no time zone may shift.
export const calendarDay = (day) => new Date(day).toLocaleDateString(language(), { dateStyle: "medium", timeZone: "UTC" });
