import { useLoad } from "@/api/load";
import type { EventType, JournalEvent } from "@/api/types";
import { useRoom } from "./room";

/** The goal's events of these types, up to the moment on show. Each is fetched once. */
export function useRecorded(type: EventType[]) {
  const { journal, moment } = useRoom();
  let known: JournalEvent[] = [];
  let readTo = 0;
  return useLoad(async () => {
    const untilSeq = moment.value;
    if (untilSeq > readTo)
      known = [...known, ...(await journal.read({ sinceSeq: readTo, untilSeq, type }))];
    readTo = Math.max(readTo, untilSeq);
    return known.filter(({ seq }) => seq <= untilSeq);
  }, [moment]);
}
