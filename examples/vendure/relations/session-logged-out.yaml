id: session-logged-out
template: C6
anchoredOn: { code: logout deletes the customer's sessions }
projection: heading
user: buyer
source:
  - goto: /orders
falsifiedBy:
  - mutant: "0dcbe95237bb"
    operator: "drop-invalidation"
    at: "node_modules/@vendure/core/dist/api/resolvers/base/base-auth.resolver.js:36"
    diff: |
      -await this.authService.destroyAuthenticatedSession(ctx, extraction.token);
      +;
    shows: "the run “old login” shows what the source does: heading = Orders of buyer@example.test"
    relation: "5d91552fc4b0fb614c43069f"
    code: "388cca5a3a28a7b1a52c6ced"
