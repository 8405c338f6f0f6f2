<template>
  <main class="page">
    <h1 class="sr-only">{{ $t("app.notFound") }}</h1>
    <Empty icon="search" :title="$t('app.notFound')">
      <RouterLink to="/">{{ $t("app.home") }}</RouterLink>
    </Empty>
  </main>
</template>
