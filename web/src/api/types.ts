import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Artifact = Schemas["ArtifactView"];
export type Attempt = Schemas["AttemptView"];
export type Company = Schemas["CompanyView"];
export type Edge = Schemas["Edge-Output"];
export type Goal = Schemas["GoalView"];
export type Item = Schemas["ItemView"];
export type JournalEvent = Schemas["Event"];
export type OrgGraph = Schemas["OrgGraph-Output"];
export type Task = Schemas["TaskView"];
export type Usage = Schemas["Usage"];
export type Violation = Schemas["Violation"];
export type EventType = JournalEvent["data"]["type"];
