// Offer the browser's time zone for a new workspace.
"use strict";

{
  const select = document.getElementById("id_time_zone");
  // A browser may know a zone by an older name, such as America/Buenos_Aires, or not at all.
  const browsersName = (timeZone) => {
    try {
      return Intl.DateTimeFormat("es", { timeZone }).resolvedOptions().timeZone;
    } catch {
      return null;
    }
  };
  const here = browsersName(undefined);
  const zones = [...select.options].map((option) => option.value);
  select.value = zones.find((zone) => zone === here) ?? zones.find((zone) => browsersName(zone) === here) ?? "UTC";
}
