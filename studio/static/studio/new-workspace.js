// Offer the browser's time zone for a new workspace.
"use strict";

{
  const select = document.getElementById("id_time_zone");
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if ([...select.options].some((option) => option.value === timeZone)) select.value = timeZone;
}
