performance:
  tags: [gpu]
  interruptible: true
  variables:
    GIT_DEPTH: 0 # the commit that recorded the baseline may have to be built
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - rm -rf reports && mkdir reports
    - make build
    - git fetch origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - .build/kernelgate check --backend cuda --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --report reports/report.xml --report reports/report.html
  artifacts:
    when: always
    expose_as: Performance report
    paths: [reports/report.html]
    reports:
      junit: reports/report.xml
