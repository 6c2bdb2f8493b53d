# Gitea's document promises a list in two replies where Gitea sends an object, and pages for a list that has none.
overlay: 1.0.0
info: { title: Corrections to Gitea's document, version: 1.25.5 }
actions:
  - target: $.responses['UserSettings', 'TopicListResponse'].schema
    remove: true
  - target: $.responses.UserSettings
    update:
      schema: { $ref: "#/definitions/UserSettings" }
  - target: $.responses.TopicListResponse
    update:
      schema:
        properties:
          topics: { type: array, items: { $ref: "#/definitions/TopicResponse" } }
  # Every page is the whole list.
  - target: $.paths['/admin/hooks'].get
    update: { x-paging: false }
