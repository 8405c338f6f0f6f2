<template>
  <span class="chip tinted accent" :title="$t('proof.sealedHint')">
    <Icon name="sealed" :size="11" />
    {{ $t("proof.sealed") }}
  </span>
</template>
