import type { App } from "vue";
import Btn from "./Btn.vue";
import Empty from "./Empty.vue";
import Field from "./Field.vue";
import Fold from "./Fold.vue";
import FormDialog from "./FormDialog.vue";
import Icon from "./Icon.vue";
import Loading from "./Loading.vue";
import Menu from "./Menu.vue";
import Meter from "./Meter.vue";
import Modal from "./Modal.vue";
import Notice from "./Notice.vue";
import Status from "./Status.vue";
import Tabs from "./Tabs.vue";

/** The parts that every screen uses, and so need no import. */
const parts = {
  Btn,
  Empty,
  Field,
  Fold,
  FormDialog,
  Icon,
  Loading,
  Menu,
  Meter,
  Modal,
  Notice,
  Status,
  Tabs,
};
type Parts = typeof parts;

export function ui(app: App) {
  for (const [name, part] of Object.entries(parts)) app.component(name, part);
}

declare module "vue" {
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface GlobalComponents extends Parts {}
}
