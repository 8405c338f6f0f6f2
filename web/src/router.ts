import { createRouter, createWebHistory } from "vue-router";
import type { IconName } from "./ui/icons";

/** The links in the top bar. */
export const sections: { to: string; label: string; icon: IconName }[] = [
  { to: "/", label: "app.home", icon: "home" },
  { to: "/settings", label: "app.settings", icon: "settings" },
];

export const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: "/", component: () => import("./home/HomePage.vue") },
    { path: "/settings", component: () => import("./home/SettingsPage.vue") },
    { path: "/companies/:id", component: () => import("./company/CompanyPage.vue"), props: true },
    {
      path: "/goals/:id/:view(board)?",
      component: () => import("./goal/GoalPage.vue"),
      props: true,
    },
    { path: "/:rest(.*)", component: () => import("./shell/NotFound.vue") },
  ],
});
