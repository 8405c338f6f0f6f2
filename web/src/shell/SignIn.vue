<script setup lang="ts">
import { ref } from "vue";
import { token } from "@/api/token";

defineProps<{ refusal: string }>();
const typed = ref("");

function signIn() {
  // People paste the whole sign-in link as often as the token.
  token.value = typed.value.trim().replace(/^.*#token=/, "");
}
</script>

<template>
  <main class="sign-in">
    <form class="card padded stack" @submit.prevent="signIn">
      <img src="/icon.svg" alt="" width="40" height="40" />
      <h1>{{ $t("app.signInTitle") }}</h1>
      <p class="muted">{{ $t("app.signInHint") }}</p>
      <Field :label="$t('app.token')">
        <input v-model="typed" type="password" required autofocus autocomplete="current-password" />
      </Field>
      <Notice v-if="refusal" tone="bad" role="alert">{{ refusal }}</Notice>
      <Btn type="submit" primary>{{ $t("app.signIn") }}</Btn>
    </form>
  </main>
</template>

<style scoped>
.sign-in {
  flex: 1;
  display: grid;
  place-items: center;
  padding: 16px;
}
form {
  width: min(400px, 100%);
  padding: 28px;
}
</style>
