// For the report page's scripts, which are joined into one.
module.exports = [
  require("@eslint/js").configs.recommended,
  {languageOptions: {sourceType: "script", globals: require("globals").browser}},
];
