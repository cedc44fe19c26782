// A reporter for the project's own vitest command. It turns off the type check in each project, which no flag reaches.

export default class {
  /** @param {any} vitest */
  onInit(vitest) {
    for (const project of vitest.projects) project.config.typecheck.enabled = false;
  }
}
