import type { Schemas } from "@/api/types";

/** What a role needs to become public. */
export const PROMOTION_SCORE = 95;

export const isRole = (id: string) => id.startsWith("org-");

export const addressOf = (companyId: string | undefined, id: string) =>
  `${companyId ? `/companies/${companyId}` : ""}/agents/${id}`;

export const firstPassRate = ({ tasks, firstPasses }: Schemas["Work"]) =>
  tasks ? `${Math.floor((100 * firstPasses) / tasks)}%` : "–";
